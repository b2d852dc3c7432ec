//! What a report shows when it cannot show everything.

use sqtt_codegen::Specs;

#[test]
fn many_warnings_do_not_hide_an_error() {
    let rows = |name: &str| -> String {
        (0..120).map(|key| format!("tokens.{name}{key} = {{ pattern = {key}, prefix = 8, bits = 8 }}\n")).collect()
    };
    // Each new row takes the key of an old one, which is a warning.
    let child = format!("extends = 'base'\n{}unit = 5", rows("NEW"));
    let report = Specs::new().builtin("base", &rows("OLD")).add_text("child", &child).compile().unwrap_err();
    let text = report.to_string();
    assert!(text.starts_with("error: `unit` cannot be 5"), "{text:.200}");
    assert!(text.ends_with("Only the first 100 are shown."));
}
