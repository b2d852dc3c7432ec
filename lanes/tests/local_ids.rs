//! Holds every kernel to Intel's own output, and to the layout's formulas written out plainly.

#[path = "support/skip.rs"]
mod skip;

use std::path::Path;

use gpu_lanes::local_ids::{Error, Kernel, MAX_ITEMS, Order, Request, TilingRule};
use sha2::{Digest, Sha256};

const ORDERS: [&str; 6] = ["012", "021", "102", "120", "201", "210"];
const RULES: [Option<TilingRule>; 3] = [None, Some(TilingRule::Current), Some(TilingRule::Of2018)];
const DIRT: u8 = 0xa5;

#[derive(Clone, Copy, Debug)]
struct Case {
    simd: usize,
    grf: usize,
    size: [usize; 3],
    order: &'static str,
    channels: usize,
    rule: Option<TilingRule>,
}

impl Case {
    fn new(simd: usize, size: [usize; 3]) -> Self {
        Self { simd, grf: 32, size, order: "012", channels: 3, rule: None }
    }

    fn request(&self) -> Request {
        Request::new(self.simd as u32, self.size.map(|size| size as u32))
            .grf_bytes(self.grf as u32)
            .order(self.order.parse().unwrap())
            .channels(self.channels as u32)
            .images_only(self.rule)
    }

    fn tile(&self) -> Option<(usize, usize)> {
        let [x, y, z] = self.size;
        let (w, h) = match self.simd {
            8 => (2, 4),
            16 => (4, 4),
            32 => (4, 8),
            _ => return None,
        };
        let fits = match self.rule? {
            TilingRule::Of2018 => x == 8 && (y == 4 || y == 8),
            _ => x % w == 0 && y % 4 == 0,
        };
        (fits && z == 1 && self.order == "012").then_some((w, h))
    }

    /// The buffer, by division, one item at a time.
    fn expected(&self) -> Vec<u8> {
        let [width, height, depth] = self.size;
        let items = width * height * depth;
        let threads = items.div_ceil(self.simd);
        let row = if self.simd == 32 || self.grf == 64 { 64 } else { 32 };
        let block = if self.simd == 1 { self.grf } else { self.channels * row };
        let order = [0, 1, 2].map(|k| usize::from(self.order.as_bytes()[k] - b'0'));
        let (a, b, tile) = (self.size[order[0]], self.size[order[1]], self.tile());

        let mut buffer = vec![0; threads * block];
        for i in 0..threads * self.simd {
            let digits = tile.map_or([i % a, i / a % b, i / (a * b)], |(w, h)| {
                let (band, r) = (i % items / (width * h), i % items % (width * h));
                let band_height = h.min(height - band * h);
                [r / (w * band_height) * w + r % w, band * h + r / w % band_height, 0]
            });
            for (k, digit) in digits.into_iter().enumerate() {
                let at = match self.simd {
                    1 => i * block + 2 * k,
                    _ if k >= self.channels => continue,
                    simd => i / simd * block + order[k] * row + 2 * (i % simd),
                };
                buffer[at..at + 2].copy_from_slice(&u16::try_from(digit).unwrap().to_le_bytes());
            }
        }
        buffer
    }

    /// Fills a dirty buffer `misalignment` bytes into an allocation, with every kernel.
    fn check(&self, misalignment: usize) {
        let layout = self.request().layout().unwrap();
        assert_eq!(layout.is_tiled(), self.tile().is_some(), "{self:?}");
        let expected = [vec![DIRT; misalignment], self.expected(), vec![DIRT; 200]].concat();
        for kernel in Kernel::available() {
            let mut buffer = vec![DIRT; expected.len()];
            layout.fill_with(kernel, &mut buffer[misalignment..]).unwrap();
            assert!(buffer == expected, "{kernel} is wrong on {self:?}");
        }
    }
}

fn sha256(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

#[test]
fn every_kernel_matches_intels_generators() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/lanes/local_ids.tsv");
    let Ok(table) = std::fs::read_to_string(&path) else {
        return skip::skip("the comparison with Intel's output", &format!("no {}", path.display()));
    };
    let mut lines = table.lines().map(|line| line.split('\t').collect::<Vec<_>>());
    let heading = lines.next().unwrap();
    let rows: Vec<_> = lines.collect();
    assert_eq!(rows.len(), 300);

    for row in rows {
        let text = |column| row[heading.iter().position(|&name| name == column).unwrap()];
        let number = |column| text(column).parse::<usize>().unwrap();
        let simd = number("simd");
        let case = Case {
            simd,
            grf: number("grf_bytes"),
            size: ["lws_x", "lws_y", "lws_z"].map(number),
            order: ORDERS.into_iter().find(|&order| order == text("order")).unwrap(),
            channels: number("channels"),
            rule: match text("request") {
                "image" => Some(TilingRule::Current),
                "4x4" => Some(TilingRule::Of2018),
                _ => None,
            },
        };
        let layout = case.request().layout().unwrap();
        assert_eq!(layout.is_tiled(), text("layout") == "tiled", "{case:?}");
        assert_eq!(layout.threads(), number("threads"), "{case:?}");
        assert_eq!(layout.buffer_bytes(), number("buffer_bytes"), "{case:?}");

        let mut active_slots = Vec::new();
        for item in 0..layout.items() {
            let offsets = (0..3).filter_map(|axis| layout.offset(item / simd, item % simd, axis));
            let first = active_slots.len();
            active_slots.extend(offsets);
            active_slots[first..].sort_unstable();
        }
        for kernel in Kernel::available() {
            let mut buffer = vec![DIRT; layout.buffer_bytes()];
            layout.fill_with(kernel, &mut buffer).unwrap();
            let active: Vec<_> = active_slots.iter().flat_map(|&at| [buffer[at], buffer[at + 1]]).collect();
            assert_eq!(sha256(&active), text("sha256_active"), "{kernel} on {case:?}");
            assert_eq!(sha256(&buffer), text("sha256_buffer"), "{kernel} on {case:?}");
        }
    }
}

#[test]
fn random_linear_groups_follow_the_formulas() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..1000 {
        // One dimension is long, so that sizes on both sides of a 32-item batch turn up.
        let mut size = [rng.usize(1..=70), rng.usize(1..=9), rng.usize(1..=3)];
        rng.shuffle(&mut size);
        let (order, channels) = (rng.choice(ORDERS).unwrap(), rng.usize(1..=3));
        let case = Case {
            grf: rng.choice([32, 64]).unwrap(),
            order,
            channels,
            rule: rng.choice(RULES).unwrap(),
            ..Case::new(rng.choice([1, 8, 16, 32]).unwrap(), size)
        };
        let lacks_a_row = channels == 1 && !order.starts_with('0') || channels == 2 && !order.ends_with('2');
        if lacks_a_row && case.simd != 1 {
            let result = case.request().layout();
            assert!(matches!(result, Err(Error::MissingRow { .. })), "{case:?}");
        } else {
            case.check(rng.usize(0..64));
        }
    }
}

#[test]
fn every_small_tiled_group_follows_the_formulas() {
    let mut rng = fastrand::Rng::with_seed(2);
    for simd in [1, 8, 16, 32] {
        for x in (2..=24).step_by(2).chain([132]) {
            for y in [2, 4, 8, 12, 16, 20] {
                for rule in &RULES[1..] {
                    let case = Case {
                        grf: rng.choice([32, 64]).unwrap(),
                        channels: rng.usize(1..=3),
                        rule: *rule,
                        ..Case::new(simd, [x, y, 1])
                    };
                    case.check(rng.usize(0..64));
                }
            }
        }
    }
}

/// These pass 32,768 in a coordinate, 65,535 in the thread count, or 128 KiB in the buffer.
#[test]
fn the_largest_groups_follow_the_formulas() {
    let most = MAX_ITEMS as usize;
    let linear = [[most, 1, 1], [1, most, 1], [1, 1, most], [most - 1, 1, 1], [1, most - 7, 1], [32_761, 2, 1]];
    for (size, simd) in linear.into_iter().zip([32, 16, 8].into_iter().cycle()) {
        Case::new(simd, size).check(1);
    }
    Case::new(1, [most, 1, 1]).check(1);
    for (simd, size) in [(8, [2, most / 2, 1]), (16, [most / 4, 4, 1]), (32, [252, 252, 1])] {
        let rule = Some(TilingRule::Current);
        Case { rule, ..Case::new(simd, size) }.check(1);
    }
}

#[test]
fn offsets_find_each_stored_coordinate_and_nothing_else() {
    let order = "120".parse().unwrap();
    let simd1 = Request::new(1, [3, 2, 2]).order(order).layout().unwrap();
    let offsets = [0, 1, 2, 3].map(|axis| simd1.offset(1, 0, axis));
    assert_eq!(offsets, [Some(36), Some(32), Some(34), None]);

    let layout = Request::new(8, [3, 2, 2]).grf_bytes(64).channels(2).layout().unwrap();
    assert_eq!(layout.offset(1, 7, 1), Some(128 + 64 + 14));
    for (thread, lane, axis) in [(2, 0, 0), (0, 8, 0), (0, 0, 2), (usize::MAX, 0, 0)] {
        assert_eq!(layout.offset(thread, lane, axis), None);
    }
}

#[test]
fn wrong_requests_get_typed_errors() {
    let good = Request::new(16, [8, 8, 1]);
    let too_large = |size| (Request::new(8, size), Error::GroupTooLarge(size));
    let empty = |size| (Request::new(8, size), Error::EmptyGroup(size));
    for (request, error) in [
        (Request::new(0, [8, 8, 1]), Error::Simd(0)),
        (Request::new(264, [8, 8, 1]), Error::Simd(264)),
        (good.grf_bytes(48), Error::Grf(48)),
        (good.channels(0), Error::Channels(0)),
        (good.channels(4), Error::Channels(4)),
        empty([0, 1, 1]),
        empty([u32::MAX, u32::MAX, 0]),
        too_large([MAX_ITEMS + 1, 1, 1]),
        too_large([1 << 16, 1 << 16, 1]),
        too_large([u32::MAX; 3]),
    ] {
        assert_eq!(request.layout().unwrap_err(), error);
    }
    for text in ["", "01", "0122", "011", "013", "é0"] {
        assert_eq!(text.parse::<Order>(), Err(Error::Order), "{text}");
    }
}

#[test]
fn a_short_buffer_is_refused_and_left_alone() {
    let layout = Request::new(16, [8, 8, 1]).layout().unwrap();
    let mut buffer = [DIRT; 383];
    let (needed, given) = (384, 383);
    assert_eq!(layout.fill(&mut buffer), Err(Error::BufferTooSmall { needed, given }));
    assert_eq!(buffer, [DIRT; 383]);
}

/// Without this, the tests above could pass with the scalar kernel alone.
#[test]
fn the_kernels_are_those_of_this_cpu() {
    let mut expected = Vec::new();
    #[cfg(target_arch = "x86_64")]
    {
        expected.extend(is_x86_feature_detected!("avx512vbmi").then_some("avx512"));
        expected.extend(is_x86_feature_detected!("avx2").then_some("avx2"));
        expected.push("sse2");
    }
    expected.extend(cfg!(all(target_arch = "aarch64", target_endian = "little")).then_some("neon"));
    expected.push("scalar");

    assert_eq!(Kernel::available().map(Kernel::name).collect::<Vec<_>>(), expected);
    assert_eq!(expected[0].parse(), Ok(Kernel::best()));
    assert_eq!("mmx".parse::<Kernel>(), Err(Error::Kernel));
}
