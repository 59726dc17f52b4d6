//! The text of a function after its optimisations, and counts of its operations.

use std::collections::BTreeSet;

struct Block {
    predecessors: Vec<usize>,
    /// Each operator as it prints, such as `Load.i32[U32 +0]`, with its inputs after it.
    operations: Vec<String>,
}

pub struct Listing {
    text: String,
    blocks: Vec<Block>,
    machine_instructions: usize,
}

fn without_name(operation: &str) -> String {
    operation.split_once(" = ").map_or(operation, |(_, rest)| rest).into()
}

impl Listing {
    pub fn from_dump(dump: &str) -> Listing {
        let text: &str = dump.split_once(": hand-over\n").and_then(|(_, rest)| rest.split("\n\n").next()).unwrap();
        let mut blocks: Vec<Block> = Vec::new();
        for line in text.lines().skip_while(|&line| line != "b0:") {
            if let Some(operation) = line.strip_prefix("  ") {
                blocks.last_mut().unwrap().operations.push(without_name(operation));
            } else {
                let numbers = line.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok());
                blocks.push(Block { predecessors: numbers.skip(1).collect(), operations: Vec::new() });
            }
        }
        let machine_instructions: usize = dump.split_once(": machine code\n").unwrap().1.lines().count();
        Listing { text: text[text.find("b0:").unwrap()..].into(), blocks, machine_instructions }
    }

    /// What `shore opt` prints for either IR. It counts as one block.
    pub fn from_ir(text: &str) -> Listing {
        let operations: Vec<String> = text.lines().map(|line| without_name(line.trim())).collect();
        Listing {
            text: text.into(),
            blocks: vec![Block { predecessors: Vec::new(), operations }],
            machine_instructions: 0,
        }
    }

    /// Counts an operator, such as `Phi` or `Phi.f64`, everywhere, or `in loops`, or `at entry`. Or counts
    /// `machine instructions`.
    pub fn count(&self, subject: &str) -> usize {
        if subject == "machine instructions" {
            return self.machine_instructions;
        }
        let (name, place): (&str, &str) = subject.split_once(' ').unwrap_or((subject, ""));
        let blocks: BTreeSet<usize> = match place {
            "" => (0..self.blocks.len()).collect(),
            "at entry" => [0].into(),
            "in loops" => self.blocks_in_loops(),
            _ => panic!("`{place}` is no place"),
        };
        let is_named =
            |text: &&String| text.strip_prefix(name).is_some_and(|rest| !rest.starts_with(char::is_alphanumeric));
        blocks.iter().flat_map(|&block| &self.blocks[block].operations).filter(is_named).count()
    }

    fn blocks_in_loops(&self) -> BTreeSet<usize> {
        let mut inside: BTreeSet<usize> = BTreeSet::new();
        for (header, block) in self.blocks.iter().enumerate() {
            let mut pending: Vec<usize> = block.predecessors.iter().copied().filter(|&from| from >= header).collect();
            while let Some(member) = pending.pop() {
                if inside.insert(member) && member != header {
                    pending.extend(&self.blocks[member].predecessors);
                }
            }
        }
        inside
    }

    /// The text without the addresses of a script's objects, which differ from run to run.
    pub fn stable_text(&self) -> String {
        let is_address = |bits: u64| (1 << 36..1 << 48).contains(&bits);
        let stable = |line: &str| -> Option<String> {
            let (start, constant) =
                line.strip_suffix(']')?.split_once('[').filter(|(start, _)| start.contains("Const."))?;
            let bits = constant.strip_prefix("0x").map_or(constant.parse(), |hex| u64::from_str_radix(hex, 16));
            is_address(bits.ok()?).then(|| format!("{start}[address]"))
        };
        self.text.lines().map(|line| stable(line).unwrap_or_else(|| line.into()) + "\n").collect()
    }
}
