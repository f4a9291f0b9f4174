//! What `-o`, a closed pipe and a signal do to files and to the exit code.

use std::fs;
use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use tempfile::TempDir;

use crate::{GOOD, LAST, ORPHAN, folder_with, read, run_in, start};

/// The exit code of a script in which `$0` is the command.
fn shell(folder: &TempDir, script: &str) -> i32 {
    let mut shell = Command::new("sh");
    shell
        .current_dir(folder)
        .args(["-c", script, env!("CARGO_BIN_EXE_trimcheck")]);
    shell.output().unwrap().status.code().unwrap()
}

#[test]
fn a_descriptor_is_written_to_and_not_replaced() {
    let mut redirections = vec![
        "/dev/stdout >>",
        "/dev/stderr 2>>",
        "/dev/fd/1 >>",
        "/dev/fd/7 7>>",
        "link >>",
    ];
    if cfg!(target_os = "linux") {
        redirections.extend(["/proc/self/fd/1 >>", "/proc/self/fd/7 7>>"]);
    }
    for redirection in redirections {
        let folder = folder_with(GOOD);
        let script = format!(
            "ln -s /dev/stdout link; echo old > log; $0 repair in.json -o {redirection} log"
        );
        assert_eq!(shell(&folder, &script), 0, "{redirection}");
        assert_eq!(
            read(&folder, "log"),
            format!("old\n{GOOD}"),
            "{redirection}"
        );
    }
    let folder = folder_with(GOOD);
    shell(
        &folder,
        "{ echo a; $0 repair in.json -o /dev/stdout; echo b; } > log",
    );
    assert_eq!(read(&folder, "log"), format!("a\n{GOOD}b\n"));
}

#[test]
fn a_report_never_replaces_what_may_have_been_piped_in() {
    let logged = format!("12:00 INFO {GOOD}");
    for command in [
        "check",
        "check --json",
        "count --tokenizer approx",
        "count --tokenizer approx --json",
        "cutoff --keep-messages 1",
    ] {
        for content in [GOOD, &logged, &GOOD[..30]] {
            let folder = folder_with(content);
            for input in ["-", "/dev/stdin"] {
                let script = format!("cat in.json | $0 {command} {input} -o in.json");
                assert_eq!(
                    (shell(&folder, &script), &*read(&folder, "in.json")),
                    (2, content)
                );
            }
        }
        let folder = folder_with(GOOD);
        let report = |input: &str| {
            let (code, ..) = run_in(folder.path(), &format!("{command} - -o report"), input);
            (code, read(&folder, "report"))
        };
        let first = report(GOOD);
        assert_ne!(
            report(&ORPHAN.replace("c1", "{c1}")).1,
            first.1,
            "{command}"
        );
        assert_eq!(report(GOOD), first, "{command}");
    }
}

#[test]
fn a_dangling_link_gets_its_file() {
    let folder = folder_with(GOOD);
    let links = "mkdir sub; ln -s ../out.json sub/next; ln -s sub/next link; ln -s loop loop";
    assert_eq!(
        shell(
            &folder,
            &format!("{links}; $0 trim in.json --max-messages 1 -o link")
        ),
        0
    );
    assert_eq!(read(&folder, "out.json"), LAST);
    assert_eq!(shell(&folder, "$0 repair in.json -o loop"), 2);
    for link in ["link", "sub/next", "loop"] {
        assert!(folder.path().join(link).is_symlink());
    }
}

#[test]
fn a_signal_leaves_the_old_file_and_nothing_else() {
    for (name, number) in [("INT", 2), ("TERM", 15)] {
        let folder = folder_with(GOOD);
        let mut child = start(folder.path(), "repair - -o in.json");
        // More than a pipe holds, so the draft is open by the time that this returns.
        let mut stdin = child.stdin.take().unwrap();
        stdin
            .write_all(format!("{LAST}\n").repeat(50_000).as_bytes())
            .unwrap();
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
        shell(&folder, &format!("kill -{name} {}", child.id()));
        assert_eq!(child.wait().unwrap().signal(), Some(number));
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
        assert_eq!(read(&folder, "in.json"), GOOD);
    }
}

#[test]
fn the_exit_code_is_the_whole_inputs_though_nobody_reads_the_report() {
    for (last, code) in [(GOOD, 0), (ORPHAN, 1), ("oops", 2)] {
        let folder = folder_with(&(format!("{GOOD}\n").repeat(50_000) + last));
        let mut child = start(folder.path(), "check in.json --json");
        drop(child.stdout.take());
        assert_eq!(child.wait_with_output().unwrap().status.code(), Some(code));
    }
}
