//! Code objects in their wrappers, their listings, and the search for the code that a trace ran.

#[path = "../containers/code_object.rs"]
mod code_object;
mod finding;
#[path = "../support/folder.rs"]
mod folder;
mod wrappers;

use sqtt::code::{CodeFile, Listing};
use sqtt::container::Opener;

fn read(file: &[u8]) -> CodeFile {
    Opener::new().read_code("file", file)
}

fn texts(listing: &Listing) -> String {
    Vec::from_iter(listing.rows().iter().map(ToString::to_string)).join("; ")
}
