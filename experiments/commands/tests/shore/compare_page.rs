//! The page of `shore compare --html`, in a browser.

use std::fs;
use std::path::PathBuf;

use crate::Folder;
use crate::browser::Page;

const HOSTILE: &str = "</script><!--<img src=x onerror=alert(1)>";

fn write_page(folder: &Folder, arguments: &str) -> PathBuf {
    let (status, _, errors) = folder.shore(&format!("compare --samples 1 --html page.html {arguments}"));
    assert_eq!(status, 0, "{errors}");
    folder.0.path().join("page.html")
}

fn small_module() -> Folder {
    let body = "(if (local.get 1) (then (i32.store (local.get 0) (call 0 (local.get 1)))))";
    let callee = "(func $count (param i32) (result i32) (i32.popcnt (local.get 0)))";
    Folder::with("m.wat", &format!(r#"(memory 1) {callee} (func (export "{HOSTILE}") (param i32 i32) {body})"#))
}

/// Clicks the first element that matches and has `text` in it.
fn click(page: &mut Page, selector: &str, text: &str) {
    let all = format!("[...document.querySelectorAll('{selector}')]");
    page.eval("document.querySelector('[data-target]')?.removeAttribute('data-target')");
    page.eval(&format!("{all}.find(it => it.textContent.includes('{text}')).dataset.target = ''"));
    page.click("[data-target]");
}

#[track_caller]
fn assert_marked(page: &mut Page, pane: &str, text: &str) {
    let marked = page.texts(&format!("{pane} .marked"));
    assert!(!marked.is_empty() && marked.iter().all(|it| it.contains(text)), "{pane}: {marked:?}");
}

#[track_caller]
fn assert_the_count_is_marked(page: &mut Page) {
    for (pane, text) in [("#graph-0", "Popcnt"), ("#graph-1", "Popcnt"), ("#source", "i32.popcnt")] {
        assert_marked(page, pane, text);
    }
    for pane in ["#code-0", "#code-1"] {
        assert!(page.texts(&format!("{pane} .marked")).iter().any(|text| text.contains("popcnt")));
    }
}

#[test]
fn a_name_cannot_end_the_pages_data() {
    let folder = small_module();
    let page = fs::read_to_string(write_page(&folder, "--function 1 m.wat")).unwrap();
    let data = page.split_once(r#"type="application/json">"#).unwrap().1.split_once('<').unwrap().0;
    assert_eq!(serde_json::from_str::<serde_json::Value>(data).unwrap()["title"], HOSTILE);
}

#[test]
#[ignore = "needs Chromium"]
fn selecting_marks_the_source_the_counterparts_and_the_instructions() {
    let folder = small_module();
    let mut page = Page::open(&write_page(&folder, "--function 1 m.wat"));
    assert_eq!((page.texts("h1"), page.count("img"), page.count(".marked")), (vec![HOSTILE.to_owned()], 0, 0));
    assert!(page.count("#graph-0 .sea .node") > 5 && page.count("#graph-1 .blocks .node") > 3);

    for (selector, text) in [("#graph-0 .node", "Popcnt"), ("#graph-1 .node", "Popcnt"), ("#code-1 .row", "popcnt")] {
        click(&mut page, selector, text);
        assert_the_count_is_marked(&mut page);
        assert!(page.texts("#source .near").iter().any(|text| text.contains("call 0  ;; count")));
        assert!(page.texts("#selected")[0].contains("of count, inlined at 0x"));
        page.press("Escape");
        assert_eq!(page.count(".marked"), 0);
    }

    click(&mut page, "#source .row", "call 0");
    assert_marked(&mut page, "#graph-1", "Popcnt");
    click(&mut page, "#phases button", "build");
    assert!(page.texts("#graph-0 .caption p")[0].ends_with("after build"));
    assert_marked(&mut page, "#graph-0", "Popcnt");

    page.click("#as-text");
    click(&mut page, "#graph-0 .row", "Store");
    assert_marked(&mut page, "#graph-1", "Store");
    assert_marked(&mut page, "#code-0", "mov [");
    page.assert_clean();
}

#[test]
#[ignore = "needs Chromium"]
fn every_phase_of_a_script_is_drawn_and_its_lines_are_marked() {
    let folder = Folder::with("s.js", &crate::compare::SCRIPT.replace("1000;", &format!("1000; // {HOSTILE}")));
    let mut page = Page::open(&write_page(
        &folder,
        "--pipeline son-turbofan --against hybrid --against-set peel=false --against-set phi_untagging=false --function spin s.js",
    ));
    click(&mut page, "#source .row", HOSTILE);
    click(&mut page, "#phases button", "build");
    for _ in 0..page.count("#phases button") {
        assert!(page.count("#graph-0 .marked") > 0 && page.count("#graph-1 .marked") > 0);
        page.press("ArrowRight");
    }
    assert_eq!(page.texts("#phases .current")[0], "emit");
    assert!(page.texts("#code-0 .marked").iter().any(|text| text.contains("imul")));
    page.click("#next-difference");
    assert_eq!(page.count("#source .marked.differs"), 1);
    page.assert_clean();
}

#[test]
#[ignore = "needs Chromium"]
fn a_function_of_ten_thousand_operations_needs_few_elements() {
    let step = |n: u32| {
        format!("(if (i32.load offset={n} (local.get 0)) (then (local.set 0 (i32.add (local.get 0) (i32.const {n})))))")
    };
    let body: String = (1..1500).map(step).collect();
    let module = format!("(memory 1) (func (param i32) (result i32) {body} (i32.popcnt (local.get 0)))");
    let folder = Folder::with("m.wat", &module);
    let path = write_page(&folder, "--function 0 m.wat");
    assert!(fs::metadata(&path).unwrap().len() < 4 << 20);
    let mut page = Page::open(&path);
    assert!(page.eval("page.graphs.every(pane => pane.graph.nodes.length >= 10000)").as_bool().unwrap());
    for view in ["#as-near", "#as-whole", "#as-text"] {
        page.click(view);
        page.press("Escape");
        page.type_into("#search", "Popcnt");
        page.press("Enter");
        assert_the_count_is_marked(&mut page);
        assert!(page.eval("document.querySelectorAll('*').length").as_u64().unwrap() < 3000);
    }
    page.assert_clean();
}

#[test]
#[ignore = "needs Chromium"]
fn an_operation_that_one_side_shares_is_the_counterpart_of_each_on_the_other() {
    let arm = |offset| format!("(i32.store offset={offset} (local.get 0) (i32.popcnt (local.get 0)))");
    let module = format!("(memory 1) (func (param i32) (if (local.get 0) (then {}) (else {})))", arm(4), arm(8));
    let folder = Folder::with("m.wat", &module);
    let mut page = Page::open(&write_page(&folder, "--function 0 m.wat"));
    click(&mut page, "#phases button", "build");
    page.type_into("#search", "Popcnt");
    // The sea's one node, and then the CFG's two operations.
    (0..3).for_each(|_| page.press("Enter"));
    assert_the_count_is_marked(&mut page);
    assert!(page.texts("#detail")[0].starts_with("son: 1 operation (shared with another place)"));
    page.assert_clean();
}
