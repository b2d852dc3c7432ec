//! Records, the walk and hot spots: on real traces against AMD's answers, and on streams built for each generation.

#[expect(dead_code, reason = "these tests need only a part of it")]
#[path = "../meaning/build.rs"]
mod build;
mod built;
mod paths;
mod random;
mod rare_gfx9;
mod rare_rdna;
#[expect(dead_code, reason = "these tests need only a part of it")]
#[path = "../meaning/read.rs"]
mod read;
mod real_gfx9;
mod real_rdna;
#[path = "../support/mod.rs"]
mod support;
mod walked;
