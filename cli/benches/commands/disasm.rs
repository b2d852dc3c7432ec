//! `sqtt disasm` beside `llvm-objdump -d`, on a real code object of 3 MB.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::{Target, compare, sqtt};

const OBJECT: &str = "../../shared/traces/rocprofv3/hipkittens/382_gfx950_code_object_id_3.out";
/// Part of the symbol of the one kernel that was traced.
const KERNEL: &str = "Li8ENS0_13BUnaryFunctorIN3c108BFloat16ES4_S4_NS0_15binary_internal10MulFunctorIf";

pub fn run() {
    let object = Path::new(env!("CARGO_MANIFEST_DIR")).join(OBJECT);
    let Some(llvm) = std::env::var_os("SQTT_LLVM").filter(|_| object.is_file()) else {
        return println!("\ndisasm: not measured: that takes SQTT_LLVM, and the real traces beside the checkout");
    };
    let objdump = || {
        let mut command = Command::new(Path::new(&llvm).join("bin/llvm-objdump"));
        command.arg("-d").arg(&object).stdout(Stdio::null());
        command
    };
    println!();
    let one_kernel = format!("disasm --name {KERNEL}");
    let rows = [
        ("disasm", "disasm", 10.0),
        ("disasm --threads 1", "disasm --threads 1", 10.0),
        ("disasm --format csv", "disasm --format csv", 10.0),
        ("disasm --name, for one kernel", &one_kernel, 50.0),
    ];
    for (title, words, least) in rows {
        compare(&format!("llvm-objdump -d / {title}"), [objdump(), sqtt(words, &object)], Target::AtLeast(least));
    }
}
