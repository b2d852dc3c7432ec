//! What the library makes of tokens: on real traces against AMD's answers, and on streams built for each generation.

mod build;
mod chips;
mod cut;
mod dispatches;
mod encoder;
mod events;
mod health;
mod instructions;
mod read;
mod real;
mod realtime;
#[path = "../support/mod.rs"]
mod support;
mod synth;
mod waves;
