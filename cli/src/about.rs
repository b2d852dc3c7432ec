//! The commands that describe the program itself.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, CommandFactory};
use sqtt::Kernel;

use crate::report::print;
use crate::{Command, output_file};

pub fn simd() -> Result<()> {
    let lines: String = Kernel::available().iter().map(|backend| format!("{backend}\n")).collect();
    print(lines)
}

#[derive(Args)]
pub struct Completions {
    /// The shell to write it for
    #[arg(ignore_case = true)]
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self) -> Result<()> {
        // Through a buffer, because the generator panics when a write fails.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Command::command(), "sqtt", &mut script);
        print(&script)
    }
}

#[derive(Args)]
pub struct Man {
    /// Write a page for every command into this folder, instead of printing sqtt(1)
    #[arg(short, long, value_name = "FOLDER")]
    output: Option<PathBuf>,
}

impl Man {
    pub fn run(self) -> Result<()> {
        let mut sqtt = Command::command().disable_help_subcommand(true);
        sqtt.build();
        let Some(folder) = self.output else {
            let mut page = Vec::new();
            clap_mangen::Man::new(sqtt).render(&mut page)?;
            return print(&page);
        };
        std::fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
        let mut commands = vec![&sqtt];
        while let Some(command) = commands.pop() {
            commands.extend(command.get_subcommands());
            let page = clap_mangen::Man::new(command.clone());
            output_file::write(&folder.join(page.get_filename()), &[], |file| Ok(page.render(file)?))?;
        }
        Ok(())
    }
}
