//! The Rust names in generated code. Most tests of the generator are the `sqtt` package's, in `tests/generated`.

use sqtt_codegen::Specs;

#[test]
fn enums_that_differ_only_in_letter_case_get_a_constant_each() {
    let spec = "enums.opCode.a = 1\nenums.opcode.b = 2";
    let code = Specs::new().add_text("toy", spec).compile().unwrap().generations[0].to_rust();
    assert_eq!(code.matches("const NAMES_OF_OP_CODE:").count(), 1);
    assert_eq!(code.matches("const NAMES_OF_OPCODE:").count(), 1);
}
