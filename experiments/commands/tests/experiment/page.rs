//! `report.html` in a browser.

use crate::browser::Page;
use crate::figures::{HOSTILE, with_samples};

const TABLE: &str = "#table-compile-time-wasm";
const FIGURE: &str = "#figure-compile-time-wasm";
/// The programs are numbered in the order of their names.
const LUA: &str = "#program-2";

fn programs(page: &mut Page) -> Vec<String> {
    page.texts(&format!("{TABLE} td:first-child"))
}

fn assert_opens_on_the_answer(page: &mut Page) {
    for selector in ["#answer li", "#answer #figure-headline"] {
        let is_in_view = format!("document.querySelector('{selector}').getBoundingClientRect().bottom < innerHeight");
        assert_eq!(page.eval(&is_in_view), true, "{selector}");
    }
    assert!(page.texts("#answer li")[0].contains("compile time"));
}

fn assert_leads_to_lua(page: &mut Page, link: &str) {
    assert_eq!(page.count(&format!("{LUA} table")), 0);
    page.click(link);
    let rows = page.texts(&format!("{LUA} td:first-child"));
    assert!(["build", "allocate", "small #0"].iter().all(|&row| rows.contains(&row.to_owned())), "{rows:?}");
    assert!(page.texts(&format!("{LUA} td")).contains(&"225 µs".to_owned()));
    let top = page.eval(&format!("document.querySelector('{LUA}').getBoundingClientRect().top / innerHeight"));
    assert!((0.0..1.0).contains(&top.as_f64().unwrap()), "{top}");
}

#[test]
#[ignore = "needs Chromium"]
fn tables_sort_and_filter_and_a_point_leads_to_its_program() {
    let lab = with_samples();
    lab.run("report out").exits(0);
    let mut page = Page::open(&lab.path("out/report.html"));
    assert_opens_on_the_answer(&mut page);

    // The fourth column has the times of `cfg`, from microseconds to seconds, and the fifth has the ratios.
    let original = programs(&mut page);
    let heading = |column: usize| format!("{TABLE} th:nth-child({column}) button");
    page.click(&heading(5));
    assert_eq!(programs(&mut page), ["sqlite-O0", HOSTILE, "lua", "sqlite-O2"]);
    page.click(&heading(4));
    assert_eq!(programs(&mut page), [HOSTILE, "lua", "sqlite-O0", "sqlite-O2"]);
    page.press("Enter");
    assert_eq!(programs(&mut page), ["sqlite-O2", "sqlite-O0", "lua", HOSTILE]);
    page.click(&heading(4));
    assert_eq!(programs(&mut page), original);

    page.type_into(&format!("{TABLE} input"), "SQL");
    assert_eq!(programs(&mut page), ["sqlite-O0", "sqlite-O2"]);
    page.type_into(&format!("{TABLE} input"), "sql higher");
    assert_eq!(programs(&mut page), ["sqlite-O2"]);
    assert_eq!(page.texts(&format!("{TABLE} output")), ["1 of 4"]);
    page.type_into(&format!("{TABLE} input"), "");
    assert_eq!(programs(&mut page), original);

    let point = format!("{FIGURE} a[href='{LUA}'] circle");
    page.hover(&point);
    assert!(page.texts("#tip")[0].starts_with("lua, son / cfg: 2.00 [1.9"), "{:?}", page.texts("#tip"));
    page.hover(&format!("{FIGURE} a[href='#program-1'] circle"));
    assert!(page.texts("#tip")[0].starts_with(HOSTILE));
    page.type_into("#each-program > .filter input", "zlib");
    assert_eq!(page.texts(".program > summary b"), ["zlib"]);
    assert_eq!(page.count("#tip"), 0);
    assert_leads_to_lua(&mut page, &point);

    assert_eq!(page.eval("document.images.length"), 0);
    page.assert_clean();
}

#[test]
#[ignore = "needs Chromium"]
fn the_page_is_readable_without_scripts() {
    let lab = with_samples();
    lab.run("report out").exits(0);
    let mut page = Page::open_without_scripts(&lab.path("out/report.html"));
    assert_opens_on_the_answer(&mut page);
    assert_eq!(page.count("input, button"), 0);
    assert_eq!(programs(&mut page), [HOSTILE, "lua", "sqlite-O0", "sqlite-O2"]);
    let tip = page.eval(&format!("document.querySelector(\"{FIGURE} a[href='{LUA}'] title\").textContent"));
    assert!(tip.as_str().unwrap().starts_with("lua, son / cfg: 2.00 [1.9"), "{tip}");
    assert_leads_to_lua(&mut page, &format!("{TABLE} a[href='{LUA}']"));
    page.assert_clean();
}
