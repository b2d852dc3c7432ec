use std::io::{self, Write};

use clap::{Args, ValueEnum};
use gpu_lanes::local_ids::{Error, Kernel, Layout, Order, Request, TilingRule};

use crate::Failure;

#[derive(Args)]
pub struct Arguments {
    /// Lanes in a thread: 1, 8, 16 or 32
    #[arg(long, value_name = "LANES")]
    simd: u32,
    /// Size of the work group; Y and Z default to 1
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_size)]
    size: [u32; 3],
    /// Bytes in a register: 32 or 64
    #[arg(long, value_name = "BYTES", default_value_t = 32)]
    grf: u32,
    /// The dimensions (0 is X, 1 is Y, 2 is Z), fastest first
    #[arg(long, default_value_t)]
    order: Order,
    /// Coordinates stored: 1 (X), 2 (X and Y) or 3
    #[arg(long, value_name = "COUNT", default_value_t = 3)]
    channels: u32,
    /// The kernel has only image arguments: tile the group if the rule allows it
    #[arg(long, value_name = "RULE", ignore_case = true)]
    #[arg(num_args = 0..=1, default_missing_value = "current")]
    images: Option<Rule>,
    /// What to print
    #[arg(long, value_enum, ignore_case = true, default_value_t = Format::Table)]
    format: Format,
    /// avx512, avx2, sse2, neon or scalar; all give the same bytes [default: the best one]
    #[arg(long, value_name = "NAME")]
    kernel: Option<Kernel>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Rule {
    Current,
    #[value(name = "2018")]
    Of2018,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// Each thread's rows; lanes after `|` are inactive
    Table,
    /// The group as a grid, with the thread that owns each item
    Map,
    /// A line for each lane: thread, lane, active and the stored coordinates
    Csv,
    /// The bytes of the buffer
    Raw,
}

fn parse_size(text: &str) -> Result<[u32; 3], &'static str> {
    const EXPECTED: &str = "expected one to three whole numbers, as in 8,8,1";
    let mut size = [1; 3];
    for (index, part) in text.split([',', 'x', 'X', '×']).enumerate() {
        *size.get_mut(index).ok_or(EXPECTED)? = part.trim().parse().map_err(|_| EXPECTED)?;
    }
    Ok(size)
}

pub fn run(arguments: &Arguments, out: &mut impl Write) -> Result<(), Failure> {
    let ids = Ids::new(arguments, arguments.channels)?;
    match arguments.format {
        Format::Table => ids.table(out)?,
        // The map needs all three coordinates, however many the request stores.
        Format::Map => Ids::new(arguments, 3)?.map(out)?,
        Format::Csv => ids.csv(out)?,
        Format::Raw => out.write_all(&ids.buffer)?,
    }
    Ok(())
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Usage(error.to_string())
    }
}

/// A filled buffer, from which every format is read.
struct Ids<'a> {
    arguments: &'a Arguments,
    layout: Layout,
    buffer: Vec<u8>,
    simd: usize,
}

impl<'a> Ids<'a> {
    fn new(arguments: &'a Arguments, channels: u32) -> Result<Self, Error> {
        let rule = arguments.images.map(|rule| match rule {
            Rule::Current => TilingRule::Current,
            Rule::Of2018 => TilingRule::Of2018,
        });
        let layout = Request::new(arguments.simd, arguments.size)
            .grf_bytes(arguments.grf)
            .order(arguments.order)
            .channels(channels)
            .images_only(rule)
            .layout()?;
        let mut buffer = vec![0; layout.buffer_bytes()];
        layout.fill_with(arguments.kernel.unwrap_or_else(Kernel::best), &mut buffer)?;
        Ok(Self { arguments, layout, buffer, simd: arguments.simd as usize })
    }

    /// The stored coordinates of a lane, X first. Lanes are counted through all threads.
    fn position(&self, lane: usize) -> Vec<usize> {
        (0..3)
            .filter_map(|axis| self.layout.offset(lane / self.simd, lane % self.simd, axis))
            .map(|at| u16::from_le_bytes([self.buffer[at], self.buffer[at + 1]]).into())
            .collect()
    }

    /// The positions of all lanes, inactive ones included.
    fn positions(&self) -> Vec<Vec<usize>> {
        let lanes = 0..self.layout.threads() * self.simd;
        lanes.map(|lane| self.position(lane)).collect()
    }

    fn heading(&self, out: &mut impl Write) -> io::Result<()> {
        let Arguments { simd, order, size: [x, y, z], .. } = self.arguments;
        let layout = if self.layout.is_tiled() { "tiled" } else { "linear" };
        let threads = self.layout.threads();
        let plural = if threads == 1 { "" } else { "s" };
        write!(out, "SIMD{simd}, group {x}x{y}x{z}, order {order}, {layout}: {threads} thread{plural}")
    }

    fn table(&self, out: &mut impl Write) -> io::Result<()> {
        self.heading(out)?;
        writeln!(out, ", {} bytes\n", self.buffer.len())?;
        let positions = self.positions();
        let width = digits(positions.iter().flatten().copied().max().unwrap_or(0));
        let number_width = digits(self.layout.threads() - 1);
        for (thread, lanes) in positions.chunks(self.simd).enumerate() {
            let label = format!("thread {thread:>number_width$}");
            for (axis, name) in ["X", "Y", "Z"][..lanes[0].len()].iter().enumerate() {
                let shown = if axis == 0 { &label } else { "" };
                write!(out, "{shown:0$}  {name}", label.len())?;
                for (item, position) in (thread * self.simd..).zip(lanes) {
                    let gap = if item == self.layout.items() { '|' } else { ' ' };
                    write!(out, "{gap}{:>width$}", position[axis])?;
                }
                writeln!(out)?;
            }
        }
        Ok(())
    }

    fn map(&self, out: &mut impl Write) -> io::Result<()> {
        self.heading(out)?;
        writeln!(out, "\nThe thread of each item, with X across and Y down.")?;
        let [across, down, _] = self.arguments.size.map(|size| size as usize);
        let mut owners = vec![0; self.layout.items()];
        for (item, at) in self.positions()[..self.layout.items()].iter().enumerate() {
            owners[(at[2] * down + at[1]) * across + at[0]] = item / self.simd;
        }
        let width = digits(self.layout.threads() - 1);
        for (z, plane) in owners.chunks(across * down).enumerate() {
            writeln!(out, "\nZ = {z}")?;
            for row in plane.chunks(across) {
                row.iter().try_for_each(|thread| write!(out, " {thread:>width$}"))?;
                writeln!(out)?;
            }
        }
        Ok(())
    }

    fn csv(&self, out: &mut impl Write) -> io::Result<()> {
        let axes = ["x", "y", "z"][..self.position(0).len()].join(",");
        writeln!(out, "thread,lane,active,{axes}")?;
        for (item, position) in self.positions().iter().enumerate() {
            let active = u8::from(item < self.layout.items());
            write!(out, "{},{},{active}", item / self.simd, item % self.simd)?;
            position.iter().try_for_each(|value| write!(out, ",{value}"))?;
            writeln!(out)?;
        }
        Ok(())
    }
}

fn digits(number: usize) -> usize {
    number.to_string().len()
}
