//! WASI's functions, called as a program would call them.

use std::fs;
use std::io::Cursor;
use std::os::unix::fs::{MetadataExt, symlink};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use shoreline::{Capture, HostFunction, Store, Value, ValueType, Wasi};
use tempfile::TempDir;

use crate::instantiate;

const BADF: i32 = 8;
const EXIST: i32 = 20;
const FAULT: i32 = 21;
const INVAL: i32 = 28;
const ISDIR: i32 = 31;
const LOOP: i32 = 32;
const NOENT: i32 = 44;
const NOTDIR: i32 = 54;
const ROFS: i32 = 69;
const SPIPE: i32 = 70;
const NOTCAPABLE: i32 = 76;

const CREATE: u64 = 1;
const DIRECTORY: u64 = 2;
const EXCLUSIVE: u64 = 4;
const TRUNCATE: u64 = 8;
const READ: u64 = 1 << 1;
const WRITE: u64 = 1 << 6;
const LIST: u64 = 1 << 14;

/// The first granted folder.
const ROOT: u64 = 3;
/// Where calls leave their results.
const RESULT: u64 = 0;
const BUFFER: u64 = 1024;

struct Program {
    functions: Vec<HostFunction>,
    memory: Vec<u8>,
    free: usize,
}

impl Program {
    fn new(wasi: Wasi) -> Program {
        Program { functions: wasi.into_functions().unwrap(), memory: vec![0; 1 << 16], free: 1 << 14 }
    }

    fn call(&mut self, name: &str, arguments: &[u64]) -> i32 {
        let function = self.functions.iter().find(|function| function.name() == name).unwrap();
        let value = |(&bits, &ty)| if ty == ValueType::I64 { Value::I64(bits as i64) } else { Value::I32(bits as i32) };
        let arguments: Vec<_> = arguments.iter().zip(function.ty().params()).map(value).collect();
        let [Value::I32(errno)] = function.call(&mut self.memory, &arguments).unwrap()[..] else { panic!() };
        errno
    }

    /// Copies bytes into memory, and returns their address and length.
    fn put(&mut self, bytes: impl AsRef<[u8]>) -> (u64, u64) {
        let (address, bytes) = (self.free, bytes.as_ref());
        self.memory[address..][..bytes.len()].copy_from_slice(bytes);
        self.free += bytes.len();
        (address as u64, bytes.len() as u64)
    }

    fn word(&self, address: u64) -> u64 {
        u64::from_le_bytes(*self.memory[address as usize..].first_chunk().unwrap())
    }

    fn size(&self) -> usize {
        self.word(RESULT) as u32 as usize
    }

    fn iovec(&mut self, (address, len): (u64, u64)) -> u64 {
        self.put((address | len << 32).to_le_bytes()).0
    }

    fn open_with(&mut self, lookup: u64, path: &str, how: u64, rights: u64, flags: u64) -> Result<u64, i32> {
        let (path, len) = self.put(path);
        match self.call("path_open", &[ROOT, lookup, path, len, how, rights, 0, flags, RESULT]) {
            0 => Ok(self.size() as u64),
            errno => Err(errno),
        }
    }

    fn open(&mut self, path: &str, how: u64, rights: u64) -> Result<u64, i32> {
        self.open_with(1, path, how, rights, 0)
    }

    fn write(&mut self, fd: u64, text: &str) -> i32 {
        let text = self.put(text);
        let iovec = self.iovec(text);
        self.call("fd_write", &[fd, iovec, 1, RESULT])
    }

    fn read(&mut self, fd: u64) -> String {
        let iovec = self.iovec((BUFFER, 100));
        assert_eq!(self.call("fd_read", &[fd, iovec, 1, RESULT]), 0);
        String::from_utf8(self.memory[BUFFER as usize..][..self.size()].to_vec()).unwrap()
    }

    fn on_path(&mut self, name: &str, path: &str) -> i32 {
        let (path, len) = self.put(path);
        self.call(name, &[ROOT, path, len])
    }

    fn on_paths(&mut self, name: &str, old: &str, new: &str) -> i32 {
        let ((old, old_len), (new, new_len)) = (self.put(old), self.put(new));
        match name {
            "path_link" => self.call(name, &[ROOT, 1, old, old_len, ROOT, new, new_len]),
            "path_symlink" => self.call(name, &[old, old_len, ROOT, new, new_len]),
            _ => self.call(name, &[ROOT, old, old_len, ROOT, new, new_len]),
        }
    }
}

/// A folder `granted` that holds `inside`, next to a file `secret`.
fn folders() -> (TempDir, std::path::PathBuf) {
    let outer = TempDir::new().unwrap();
    let granted = outer.path().join("granted");
    fs::create_dir(&granted).unwrap();
    fs::write(granted.join("inside"), "inside").unwrap();
    fs::write(outer.path().join("secret"), "secret").unwrap();
    (outer, granted)
}

#[test]
fn a_module_prints_and_exits() {
    let (mut store, output) = (Store::new(), Capture::default());
    store.define_wasi(Wasi::new().stdout(output.clone())).unwrap();
    let text = r#"(import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
        (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
        (memory 1) (data (i32.const 0) "\10\00\00\00\02\00\00\00\12\00\00\00\01\00\00\00hi!")
        (func (export "_start") (drop (call $write (i32.const 1) (i32.const 0) (i32.const 2) (i32.const 32)))
          (call $exit (i32.load (i32.const 32))) unreachable)"#;
    let instance = instantiate(&mut store, text);
    assert_eq!((store.run(instance).unwrap(), output.bytes()), (3, b"hi!".to_vec()));
}

#[test]
fn arguments_environment_and_input_are_those_given() {
    let mut program = Program::new(Wasi::new().args(["a", "bc"]).env("K", "v").stdin(Cursor::new("typed")));
    assert_eq!((program.call("args_sizes_get", &[0, 4]), program.word(0)), (0, 2 | 5 << 32));
    assert_eq!((program.call("args_get", &[0, 8]), program.word(0)), (0, 8 | 10 << 32));
    assert_eq!(&program.memory[8..13], b"a\0bc\0");
    assert_eq!((program.call("environ_sizes_get", &[0, 4]), program.word(0)), (0, 1 | 4 << 32));
    assert_eq!((program.call("environ_get", &[0, 8]), &program.memory[8..12]), (0, &b"K=v\0"[..]));
    assert_eq!((program.read(0), program.read(0)), ("typed".into(), String::new()));
    assert_eq!(program.call("fd_prestat_get", &[ROOT, RESULT]), BADF);
}

#[test]
fn pointers_outside_memory_are_errors() {
    let mut program = Program::new(Wasi::new().args(["a"]).stdout(Capture::default()));
    let stray = program.iovec((u32::MAX.into(), u32::MAX.into()));
    assert_eq!(program.call("fd_write", &[1, stray, 1, RESULT]), FAULT);
    assert_eq!(program.call("args_get", &[0, 65535]), FAULT);
    assert_eq!(program.call("random_get", &[65535, 2]), FAULT);
    assert_eq!(program.call("poll_oneoff", &[0, 0, u32::MAX.into(), RESULT]), FAULT);
}

#[test]
fn files_are_created_appended_to_sought_and_removed() {
    let (_outer, granted) = folders();
    let mut program = Program::new(Wasi::new().dir(&granted, "."));
    assert_eq!(program.open("new", 0, READ), Err(NOENT));
    assert_eq!(program.open("inside", CREATE | EXCLUSIVE, WRITE), Err(EXIST));
    assert_eq!(program.on_path("path_create_directory", "sub"), 0);
    let (file, appender) =
        (program.open("sub/new", CREATE, READ | WRITE).unwrap(), program.open_with(1, "sub/new", 0, WRITE, 1).unwrap());
    assert_eq!((program.write(file, "one "), program.write(appender, "two")), (0, 0));
    assert_eq!((program.call("fd_seek", &[file, -5i64 as u64, 2, RESULT]), program.word(RESULT)), (0, 2));
    assert_eq!(program.read(file), "e two");
    assert_eq!((program.call("fd_filestat_get", &[file, BUFFER]), program.word(BUFFER + 32)), (0, 7));
    assert_eq!((program.call("fd_close", &[file]), program.write(file, "x")), (0, BADF));

    assert_eq!(program.on_paths("path_rename", "sub/new", "moved"), 0);
    assert_eq!(
        (program.on_path("path_remove_directory", "sub"), program.on_path("path_unlink_file", "inside")),
        (0, 0)
    );
    assert_eq!(fs::read_to_string(granted.join("moved")).unwrap(), "one two");
    assert_eq!(fs::read_dir(&granted).unwrap().count(), 1);
}

#[test]
fn the_working_folder_is_named_as_go_needs_it() {
    let (_outer, granted) = folders();
    let mut program = Program::new(Wasi::new().dir(&granted, ".").dir(&granted, "data"));
    for (fd, name) in [(ROOT, "/"), (ROOT + 1, "data")] {
        assert_eq!((program.call("fd_prestat_get", &[fd, RESULT]), program.word(RESULT) >> 32), (0, name.len() as u64));
        assert_eq!(program.call("fd_prestat_dir_name", &[fd, BUFFER, 8]), 0);
        assert!(program.memory[BUFFER as usize..].starts_with(name.as_bytes()));
    }
}

#[test]
fn a_listing_resumes_from_its_cookie() {
    let (_outer, granted) = folders();
    fs::write(granted.join("a"), "").unwrap();
    let mut program = Program::new(Wasi::new().dir(&granted, "."));
    let folder = program.open(".", DIRECTORY, READ).unwrap();
    let (mut names, mut cookie) = (Vec::new(), 0);
    while program.call("fd_readdir", &[folder, BUFFER, 32, cookie, RESULT]) == 0 && program.size() > 0 {
        let len = program.word(BUFFER + 16) as u32 as usize;
        names.push(String::from_utf8(program.memory[BUFFER as usize + 24..][..len].to_vec()).unwrap());
        cookie = program.word(BUFFER);
    }
    assert_eq!(names, [".", "..", "a", "inside"]);
}

#[test]
fn nothing_outside_the_granted_folder_can_be_reached() {
    let (outer, granted) = folders();
    let secret = outer.path().join("secret");
    symlink(&secret, granted.join("absolute")).unwrap();
    symlink("..", granted.join("up")).unwrap();
    let mut program = Program::new(Wasi::new().dir(&granted, "."));
    assert_eq!(program.on_paths("path_symlink", "../secret", "own"), 0);

    for path in ["../secret", secret.to_str().unwrap(), "absolute", "up/secret", "own"] {
        assert_eq!(program.open(path, 0, READ), Err(NOTCAPABLE), "{path}");
        assert_eq!(program.open(path, CREATE | TRUNCATE, WRITE), Err(NOTCAPABLE), "{path}");
        assert_eq!(program.on_paths("path_link", path, "linked"), NOTCAPABLE, "{path}");
    }
    assert_eq!(program.open_with(0, "own", 0, READ, 0), Err(LOOP));
    assert_eq!(program.open("..", DIRECTORY, READ), Err(NOTCAPABLE));
    assert_eq!(program.on_path("path_unlink_file", "up/secret"), NOTCAPABLE);
    assert_eq!(program.on_path("path_create_directory", "../new"), NOTCAPABLE);
    assert_eq!(program.on_paths("path_rename", "inside", "../secret"), NOTCAPABLE);
    assert_eq!(fs::read_to_string(secret).unwrap(), "secret");
    assert_eq!(fs::read_dir(outer.path()).unwrap().count(), 2);
}

#[test]
fn a_read_only_folder_cannot_be_changed() {
    let (_outer, granted) = folders();
    let mut program = Program::new(Wasi::new().read_only_dir(&granted, "."));
    let file = program.open("inside", 0, READ).unwrap();
    assert_eq!((program.read(file), program.write(file, "x")), ("inside".into(), BADF));
    assert_eq!(program.call("fd_filestat_set_times", &[file, 0, 0, 5]), ROFS);
    for (how, rights) in [(0, WRITE), (TRUNCATE, READ), (CREATE, READ)] {
        assert_eq!(program.open("inside", how, rights), Err(ROFS));
    }
    assert_eq!(program.on_path("path_unlink_file", "inside"), ROFS);
    assert_eq!(program.on_paths("path_link", "inside", "linked"), ROFS);
}

/// `granted` also holds a folder `box`, and links to both: `to-box` and `to-file`.
fn linked_folders() -> (TempDir, std::path::PathBuf, Program) {
    let (outer, granted) = folders();
    fs::create_dir(granted.join("box")).unwrap();
    symlink("box", granted.join("to-box")).unwrap();
    symlink("inside", granted.join("to-file")).unwrap();
    let program = Program::new(Wasi::new().dir(&granted, "."));
    (outer, granted, program)
}

#[test]
fn a_final_slash_follows_a_link_and_demands_a_folder() {
    let (_outer, _, mut program) = linked_folders();
    for (path, status, opened) in [
        ("to-box", Ok(7), Err(LOOP)),
        ("to-box/", Ok(3), Ok(())),
        ("to-box/.", Ok(3), Ok(())),
        ("box//", Ok(3), Ok(())),
        ("inside/", Err(NOTDIR), Err(NOTDIR)),
        ("inside/.", Err(NOTDIR), Err(NOTDIR)),
        ("to-file/", Err(NOTDIR), Err(NOTDIR)),
    ] {
        let (address, len) = program.put(path);
        let errno = program.call("path_filestat_get", &[ROOT, 0, address, len, BUFFER]);
        assert_eq!(if errno == 0 { Ok(program.word(BUFFER + 16)) } else { Err(errno) }, status, "{path}");
        assert_eq!(program.open_with(0, path, 0, READ, 0).map(drop), opened, "{path}");
    }
    assert_eq!(program.open("new/", CREATE, WRITE), Err(ISDIR));
}

#[test]
fn a_name_with_a_final_slash_is_removed_or_renamed_only_if_it_is_a_folder() {
    let (_outer, granted, mut program) = linked_folders();
    for path in ["inside/", "to-box/", "to-file/"] {
        assert_eq!(program.on_path("path_remove_directory", path), NOTDIR, "{path}");
        assert_eq!(program.on_paths("path_rename", path, "new"), NOTDIR, "{path}");
        assert_eq!(program.on_paths("path_rename", path.trim_end_matches('/'), "new/"), NOTDIR, "{path}");
    }
    assert_eq!(program.on_paths("path_rename", "to-file", "inside/"), NOTDIR);
    assert_eq!(program.on_path("path_unlink_file", "inside/"), NOTDIR);
    assert_eq!(program.on_paths("path_link", "inside/", "new"), NOTDIR);
    assert_eq!(program.on_paths("path_symlink", "inside", "new/"), NOENT);
    assert_eq!(program.on_path("path_remove_directory", "box/./"), INVAL);
    assert_eq!(fs::read_dir(&granted).unwrap().count(), 4);

    assert_eq!(program.on_paths("path_rename", "box", "new/"), 0);
    assert_eq!(program.on_path("path_create_directory", "box/"), 0);
    assert_eq!(program.on_path("path_remove_directory", "new//"), 0);
    assert!(granted.join("box").is_dir() && !granted.join("new").exists());
}

#[test]
fn times_are_set_on_a_link_or_on_its_target() {
    let (_outer, granted, mut program) = linked_folders();
    for (seconds, lookup, path, changed) in
        [(5, 0, "to-box", "to-box"), (6, 0, "to-box/", "box"), (7, 1, "to-file", "inside"), (8, 1, ".", ".")]
    {
        let (path, len) = program.put(path);
        assert_eq!(
            program.call("path_filestat_set_times", &[ROOT, lookup, path, len, 0, seconds * 1_000_000_000, 4]),
            0
        );
        assert_eq!(fs::symlink_metadata(granted.join(changed)).unwrap().mtime(), seconds as i64);
    }
}

#[test]
fn a_descriptor_reports_and_keeps_to_its_access_mode() {
    let (_outer, _, mut program) = linked_folders();
    let iovec = program.iovec((BUFFER, 1));
    for (how, asked, reads, writes) in [
        (0, READ, true, false),
        (0, WRITE, false, true),
        (0, READ | WRITE, true, true),
        (0, 0, true, false),
        (CREATE, READ, true, false),
        (CREATE, 0, true, true),
    ] {
        let file = program.open("inside", how, asked).unwrap();
        assert_eq!(program.call("fd_fdstat_get", &[file, BUFFER]), 0);
        let expected = if reads { READ | LIST } else { 0 } | if writes { WRITE } else { 0 };
        assert_eq!(program.word(BUFFER + 8) & (READ | LIST | WRITE), expected);
        for (name, arguments, allowed, refusal) in [
            ("fd_read", &[file, iovec, 1, RESULT][..], reads, BADF),
            ("fd_pread", &[file, iovec, 1, 0, RESULT], reads, BADF),
            ("fd_write", &[file, iovec, 1, RESULT], writes, BADF),
            ("fd_pwrite", &[file, iovec, 1, 0, RESULT], writes, BADF),
            ("fd_allocate", &[file, 0, 9], writes, BADF),
            ("fd_filestat_set_size", &[file, 3], writes, INVAL),
        ] {
            assert_eq!(program.call(name, arguments), if allowed { 0 } else { refusal }, "{name} {how} {asked}");
        }
    }
}

#[test]
fn folders_and_streams_have_one_access_mode() {
    let (_outer, _, mut program) = linked_folders();
    assert_eq!(program.open("box", DIRECTORY, READ | WRITE), Err(ISDIR));
    let folder = program.open("box", DIRECTORY, 0).unwrap();
    for (fd, access) in [(0, READ), (1, WRITE), (2, WRITE), (ROOT, LIST), (folder, READ | LIST)] {
        assert_eq!(program.call("fd_fdstat_get", &[fd, BUFFER]), 0);
        assert_eq!(program.word(BUFFER + 8) & (READ | LIST | WRITE), access, "{fd}");
    }
    assert_eq!(program.word(BUFFER + 16) & (READ | WRITE), READ | WRITE);
    for name in ["fd_read", "fd_write", "fd_seek"] {
        assert_eq!(program.call(name, &[folder, 0, 0, RESULT]), BADF, "{name}");
    }
    let mut program = Program::new(Wasi::new().stdout(Capture::default()));
    assert_eq!(["fd_pread", "fd_pwrite"].map(|name| program.call(name, &[1, 0, 0, 0, RESULT])), [BADF, SPIPE]);
}

#[test]
fn flags_are_reported_changed_and_obeyed() {
    let (_outer, granted, mut program) = linked_folders();
    let (append, nonblock, sync) = (1, 4, 16);
    assert_eq!(program.open_with(1, "inside", 0, WRITE, 32), Err(INVAL));
    let file = program.open_with(1, "inside", 0, WRITE, nonblock).unwrap();
    assert_eq!(program.call("fd_fdstat_set_flags", &[file, sync]), INVAL);
    assert_eq!((program.call("fd_fdstat_get", &[file, BUFFER]), program.word(BUFFER)), (0, 4 | nonblock << 16));
    assert_eq!(program.call("fd_fdstat_set_flags", &[file, append]), 0);
    assert_eq!((program.call("fd_fdstat_get", &[file, BUFFER]), program.word(BUFFER)), (0, 4 | append << 16));
    let text = program.put("!");
    let iovec = program.iovec(text);
    assert_eq!((program.call("fd_pwrite", &[file, iovec, 1, 0, RESULT]), program.write(file, "?")), (0, 0));
    assert_eq!(fs::read_to_string(granted.join("inside")).unwrap(), "inside!?");
}

#[test]
fn polling_a_file_tells_what_is_left_to_read() {
    let (_outer, _, mut program) = linked_folders();
    let file = program.open("inside", 0, READ).unwrap();
    assert_eq!(program.call("fd_seek", &[file, 2, 0, RESULT]), 0);
    let (subscriptions, _) =
        program.put([1, 2].map(|kind| [0, kind, file, 0, 0, 0].map(u64::to_le_bytes).concat()).concat());
    assert_eq!((program.call("poll_oneoff", &[subscriptions, BUFFER, 2, RESULT]), program.size()), (0, 2));
    assert_eq!([8, 16, 40].map(|offset| program.word(BUFFER + offset)), [1 << 16, 4, BADF as u64 | 2 << 16]);
}

#[test]
fn a_watcher_hears_of_every_path_that_is_consulted_and_of_none_outside() {
    let (_outer, granted) = folders();
    fs::create_dir(granted.join("sub")).unwrap();
    symlink("..", granted.join("up")).unwrap();
    let (sender, heard) = mpsc::channel();
    let watcher = move |path: &std::path::Path| sender.send(path.to_str().unwrap().to_owned()).unwrap();
    let mut program = Program::new(Wasi::new().read_only_dir(granted.join(""), ".").watch_paths(watcher));

    program.open("./inside", 0, READ).unwrap();
    assert_eq!(program.open("absent/", 0, READ), Err(NOENT));
    let sub = program.open("sub//", DIRECTORY, READ).unwrap();
    let (name, len) = program.put("name");
    assert_eq!(program.call("path_filestat_get", &[sub, 1, name, len, BUFFER]), NOENT);
    assert_eq!(program.call("path_readlink", &[ROOT, name, len, BUFFER, 9, RESULT]), NOENT);
    for folder in [sub, ROOT] {
        assert_eq!(program.call("fd_readdir", &[folder, BUFFER, 99, 0, RESULT]), 0);
    }
    program.open(".", DIRECTORY, READ).unwrap();
    for path in ["/secret", "../secret", "up/secret"] {
        assert_eq!(program.open(path, 0, READ), Err(NOTCAPABLE));
    }
    let expected = ["/inside", "/absent", "/sub", "/sub/name", "/name", "/sub/", "/", "", "/up"];
    assert_eq!(heard.try_iter().collect::<Vec<_>>(), expected.map(|end| format!("{}{end}", granted.display())));
}

#[test]
fn polling_sleeps_until_the_earliest_clock() {
    let mut program = Program::new(Wasi::new());
    let monotonic = |tag: u64, nanoseconds: u64| [tag, 0, 1, nanoseconds, 0, 0].map(u64::to_le_bytes).concat();
    let (subscriptions, _) = program.put([monotonic(7, 1 << 50), monotonic(8, 2_000_000)].concat());
    let started = Instant::now();
    assert_eq!(program.call("poll_oneoff", &[subscriptions, BUFFER, 2, RESULT]), 0);
    assert!(started.elapsed() >= Duration::from_millis(2));
    assert_eq!((program.size(), program.word(BUFFER)), (1, 8));
}
