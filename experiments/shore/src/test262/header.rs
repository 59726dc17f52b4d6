//! What the comment at the top of a test says about running it.

/// The error that a test must end with.
#[derive(Clone, Copy, Default)]
pub struct Negative<'t> {
    pub phase: &'t str,
    pub error: &'t str,
}

#[derive(Default)]
pub struct Header<'t> {
    flags: Vec<&'t str>,
    pub includes: Vec<&'t str>,
    pub negative: Option<Negative<'t>>,
}

fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(['[', ',', ']']).map(str::trim).filter(|item| !item.is_empty())
}

impl<'t> Header<'t> {
    /// The comment is YAML, of which the suite uses only lists of words for these keys.
    pub fn of(source: &'t str) -> Header<'t> {
        let yaml: &str = source.split_once("/*---").and_then(|(_, rest)| rest.split("---*/").next()).unwrap_or("");
        let mut header = Header::default();
        let mut key: &str = "";
        for line in yaml.split(['\n', '\r']).filter(|line| !line.is_empty()) {
            let mut value: &str = line.trim_start().trim_start_matches("- ");
            if !line.starts_with([' ', '-']) {
                (key, value) = line.split_once(':').unwrap_or_default();
            }
            match (key, value.split_once(':')) {
                ("flags", _) => header.flags.extend(items(value)),
                ("includes", _) => header.includes.extend(items(value)),
                ("negative", Some(("phase", phase))) => header.negative.get_or_insert_default().phase = phase.trim(),
                ("negative", Some(("type", error))) => header.negative.get_or_insert_default().error = error.trim(),
                _ => {}
            }
        }
        header
    }

    pub fn has(&self, flag: &str) -> bool {
        self.flags.contains(&flag)
    }
}
