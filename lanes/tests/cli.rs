//! The `gpu-lanes` binary: its text and its exit status.

use std::io::Write;
use std::process::{Command, Output, Stdio};

use insta::assert_snapshot;

fn command(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gpu-lanes"));
    command.args(arguments.split(' ')).current_dir(env!("CARGO_MANIFEST_DIR"));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn run(arguments: &str, input: &[u8]) -> Output {
    let mut child = command(arguments).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    child.wait_with_output().unwrap()
}

/// What the commands print: on standard output if they succeed, and else on standard error.
fn transcript(status: i32, commands: &[&str]) -> String {
    let mut text = String::new();
    for arguments in commands {
        let output = run(arguments, b"");
        let (shown, silent) = match status {
            0 => (output.stdout, output.stderr),
            _ => (output.stderr, output.stdout),
        };
        assert_eq!((output.status.code(), silent), (Some(status), vec![]), "{arguments}");
        text += &format!("$ gpu-lanes {arguments}\n{}\n", String::from_utf8(shown).unwrap());
    }
    text
}

#[test]
fn local_ids_as_text() {
    let text = transcript(
        0,
        &[
            "local-ids --simd 8 --size 3,2,2 --order 120",
            "local-ids --simd 16 --size 12 --channels 1 --kernel scalar",
            "local-ids --simd 32 --size 12x12 --images --format map",
            "local-ids --simd 16 --size 16,4,1 --images=2018 --format map",
            "local-ids --simd 8 --size 4,3,2 --order 021 --channels 1 --format map",
            "local-ids --simd 8 --size 3,2,1 --channels 2 --format csv",
            "local-ids --simd 1 --size 2,1,2 --order 201 --format csv",
        ],
    );
    assert_snapshot!(text);
}

#[test]
fn local_ids_as_bytes() {
    let output = run("local-ids --simd 8 --grf 32 --size 8,4,1 --order 012 --channels 3 --images --format raw", b"");
    assert_eq!(output.stdout.len(), 4 * 96);
    let row = |lanes: [u8; 8]| lanes.into_iter().flat_map(|id| [id, 0]).chain([0; 16]);
    let second = [[2, 3, 2, 3, 2, 3, 2, 3], [0, 0, 1, 1, 2, 2, 3, 3], [0; 8]];
    assert_eq!(output.stdout[96..192], Vec::from_iter(second.into_iter().flat_map(row)));
}

#[test]
fn wrong_usage_exits_with_2() {
    let text = transcript(
        2,
        &[
            "local-ids --simd 12 --size 8",
            "local-ids --simd 8 --size 8,0",
            "local-ids --simd 8 --size 1,2,3,4",
            "local-ids --simd 8 --size 256,256,2",
            "local-ids --simd 8 --size 8 --grf 16",
            "local-ids --simd 8 --size 8 --order 011",
            "local-ids --simd 8 --size 8 --order 102 --channels 1 --format map",
            "local-ids --simd 8 --size 8 --order 021 --channels 2",
        ],
    );
    assert_snapshot!(text);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let mut child = command("local-ids --simd 1 --size 65536 --format raw").spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
}

#[cfg(target_os = "linux")]
#[test]
fn a_failed_write_is_an_error() {
    let full = std::fs::File::create("/dev/full").unwrap();
    let output = command("local-ids --simd 8 --size 8").stdout(full).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(output.stderr.starts_with(b"error: cannot write the output"));
}

#[cfg(feature = "ballot")]
mod ballot {
    use super::*;

    fn text(bytes: Vec<u8>) -> String {
        String::from_utf8(bytes).unwrap()
    }

    #[test]
    fn slots_are_reported_beside_the_msl() {
        let output = run("ballot tests/shaders/resources.wgsl --to msl --override tile=16 --msl-version 3", b"");
        assert!(output.status.success());
        assert!(output.stdout.starts_with(b"// language: metal3.0\n"));
        assert_snapshot!(text(output.stderr));
    }

    #[test]
    fn wgsl_goes_through_a_pipe() {
        let shader = b"enable subgroups;\n@compute @workgroup_size(1) fn f() { _ = subgroupBallot(true); }";
        let output = run("ballot - --to wgsl", shader);
        assert!(text(output.stderr).starts_with("note: `enable subgroups;` is left out"));
        let standard = run("ballot - --to wgsl --enable-subgroups", shader);
        assert_eq!(text(standard.stdout), format!("enable subgroups;{}", text(output.stdout)));
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn constants_that_double_are_refused_within_512_mib() {
        let doublings: String = (0..26).map(|i| format!("const c{} = array(c{i}, c{i});\n", i + 1)).collect();
        let mut shader = tempfile::NamedTempFile::new().unwrap();
        write!(shader, "const c0 = 1;\n{doublings}var<private> all = c26;").unwrap();
        for language in ["msl", "wgsl"] {
            let mut limited = Command::new("sh");
            limited.args(["-c", r#"ulimit -v 524288 && exec "$@""#, "sh", env!("CARGO_BIN_EXE_gpu-lanes")]);
            let output = limited.args(["ballot", "--to", language]).arg(shader.path()).output().unwrap();
            let message = text(output.stderr);
            assert_eq!(output.status.code(), Some(1), "{message}");
            assert!(message.contains(":20:24: gpu-lanes takes no more than 2000000 values in constants"), "{message}");
        }
    }

    #[test]
    fn bad_input_exits_with_1() {
        for (file, input, message) in [
            ("-", &b"\nfn f( {}"[..], "<stdin>:2:7"),
            ("-", b"\xff\xfef\0n\0", "<stdin>: line 1 is not UTF-8"),
            ("-", &vec![b' '; (4 << 20) + 1], "over the limit of 4 MiB"),
            ("Cargo.toml", b"", "Cargo.toml:1:1"),
            ("no\x1bsuch", b"", "error: no\\u{1b}such: "),
        ] {
            let output = run(&format!("ballot {file} --to msl"), input);
            assert_eq!((output.status.code(), output.stdout), (Some(1), vec![]));
            assert!(text(output.stderr).contains(message), "{message}");
        }
    }
}
