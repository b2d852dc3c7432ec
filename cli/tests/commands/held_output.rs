//! What is printed does not depend on how much of it had to wait for its turn.

use crate::run::Folder;
use crate::trace::Trace;

#[test]
fn streams_that_print_more_than_can_wait_are_printed_whole_and_in_order() {
    let folder = Folder::new();
    // Every row has the long path, so that 200 KB of tokens print over 32 MiB.
    let deep = vec!["d".repeat(200); 4].join("/");
    let trace = Trace::new().repeat(12_000, |trace| trace.start(0).end(0));
    (0..4).for_each(|engine| folder.write(format!("{deep}/se{engine}.att"), trace.bytes()));
    let [alone, side_by_side] =
        [1, 4].map(|threads| folder.run(&format!("waves {deep} --format csv --threads {threads}")).ok());
    assert!(alone.out.len() > 36 << 20);
    assert!(alone == side_by_side);
}
