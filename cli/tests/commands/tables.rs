//! Pins what people see.

use crate::run::{Folder, LISTINGS};
use crate::trace::Trace;

#[test]
fn tables() {
    let folder = Folder::new();
    folder.write("se1.att", [Trace::new().loss().stall(30).bytes(), vec![0x01]].concat());
    for listing in LISTINGS {
        let ran = folder.run(&format!("{listing} a.att se1.att")).ends(0, &[]);
        insta::assert_snapshot!(listing, format!("{}{}", ran.out, ran.err));
    }
}
