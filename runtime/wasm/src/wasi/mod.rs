//! WASI preview 1, for command-line programs.

mod descriptors;
mod errno;
mod files;
mod guest;
mod options;
mod paths;
mod poll;
mod times;
mod watch;

use std::cell::RefCell;
use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::rc::Rc;

use cap_std::fs::Dir;
use shoreline_frontend_wasm::{FuncType, ValueType};

use crate::{Error, HostFunction, Trap, Value};
use descriptors::{Descriptor, Descriptors, Folder, OpenFile, rights};
use errno::{Errno, Outcome};
use guest::Guest;
use options::Random;
pub use options::{Capture, Wasi};
use watch::Watch;

const MODULE: &str = "wasi_snapshot_preview1";

/// The state of one program. Its methods are WASI's functions, under WASI's names.
struct Process {
    arguments: Vec<OsString>,
    environment: Vec<OsString>,
    descriptors: Descriptors,
    random: Option<Random>,
}

/// Lists the functions that return an error number, given their parameters.
macro_rules! functions {
    ($process:ident, $($name:ident($($parameter:ident)*) $(= $method:ident)?,)*) => {
        vec![$(function(&$process, stringify!($name), [$(ValueType::$parameter),*], functions!(@first $($method)? $name))),*]
    };
    (@first $method:ident $($rest:ident)?) => { Process::$method };
}

impl Wasi {
    /// Opens the granted folders and returns all of WASI's functions, which share one table of open files. They depend
    /// on nothing in this engine, so another one can be given the same system interface.
    pub fn into_functions(self) -> Result<Vec<HostFunction>, Error> {
        Ok(functions(Process::new(self)?))
    }
}

fn functions(process: Process) -> Vec<HostFunction> {
    let process = Rc::new(RefCell::new(process));
    let mut functions = functions! { process,
        args_get(I32 I32),
        args_sizes_get(I32 I32),
        environ_get(I32 I32),
        environ_sizes_get(I32 I32),
        clock_res_get(I32 I32),
        clock_time_get(I32 I64 I32),
        fd_advise(I32 I64 I64 I32),
        fd_allocate(I32 I64 I64),
        fd_close(I32),
        fd_datasync(I32),
        fd_fdstat_get(I32 I32),
        fd_fdstat_set_flags(I32 I32),
        fd_fdstat_set_rights(I32 I64 I64),
        fd_filestat_get(I32 I32),
        fd_filestat_set_size(I32 I64),
        fd_filestat_set_times(I32 I64 I64 I32),
        fd_pread(I32 I32 I32 I64 I32),
        fd_prestat_dir_name(I32 I32 I32),
        fd_prestat_get(I32 I32),
        fd_pwrite(I32 I32 I32 I64 I32),
        fd_read(I32 I32 I32 I32),
        fd_readdir(I32 I32 I32 I64 I32),
        fd_renumber(I32 I32),
        fd_seek(I32 I64 I32 I32),
        fd_sync(I32),
        fd_tell(I32 I32),
        fd_write(I32 I32 I32 I32),
        path_create_directory(I32 I32 I32),
        path_filestat_get(I32 I32 I32 I32 I32),
        path_filestat_set_times(I32 I32 I32 I32 I64 I64 I32),
        path_link(I32 I32 I32 I32 I32 I32 I32),
        path_open(I32 I32 I32 I32 I32 I64 I64 I32 I32),
        path_readlink(I32 I32 I32 I32 I32 I32),
        path_remove_directory(I32 I32 I32),
        path_rename(I32 I32 I32 I32 I32 I32),
        path_symlink(I32 I32 I32 I32 I32),
        path_unlink_file(I32 I32 I32),
        poll_oneoff(I32 I32 I32 I32),
        proc_raise(I32),
        random_get(I32 I32),
        sched_yield(),
        sock_accept(I32 I32 I32) = not_a_socket,
        sock_recv(I32 I32 I32 I32 I32 I32) = not_a_socket,
        sock_send(I32 I32 I32 I32 I32) = not_a_socket,
        sock_shutdown(I32 I32) = not_a_socket,
    };
    functions.push(HostFunction::new(MODULE, "proc_exit", FuncType::new(&[ValueType::I32], &[]), |_, arguments| {
        Err(Trap::Exit(unsigned(arguments[0]) as i32))
    }));
    functions
}

fn function<const N: usize>(
    process: &Rc<RefCell<Process>>,
    name: &str,
    parameters: [ValueType; N],
    method: fn(&mut Process, &mut Guest, [u64; N]) -> Outcome,
) -> HostFunction {
    let process = Rc::clone(process);
    HostFunction::new(MODULE, name, FuncType::new(&parameters, &[ValueType::I32]), move |memory, arguments| {
        let arguments = std::array::from_fn(|i| unsigned(arguments[i]));
        let outcome = method(&mut process.borrow_mut(), &mut Guest(memory), arguments);
        Ok(vec![Value::I32(outcome.err().map_or(0, |error| error.0.into()))])
    })
}

fn unsigned(argument: Value) -> u64 {
    match argument {
        Value::I32(value) => (value as u32).into(),
        Value::I64(value) => value as u64,
        _ => unreachable!("WASI's functions take only integers"),
    }
}

/// Writes how many strings there are, and their total size with terminators.
fn put_sizes(strings: &[OsString], guest: &mut Guest, [count, size]: [u64; 2]) -> Outcome {
    guest.put_size(count, strings.len())?;
    guest.put_size(size, strings.iter().map(|string| string.len() + 1).sum())
}

/// Writes terminated strings, and an array of pointers to them.
fn put_strings(strings: &[OsString], guest: &mut Guest, [pointers, mut buffer]: [u64; 2]) -> Outcome {
    for (string, i) in strings.iter().zip(0..) {
        guest.put_size(pointers + 4 * i, buffer as usize)?;
        guest.put(buffer, &[string.as_bytes(), &[0]].concat())?;
        buffer += string.len() as u64 + 1;
    }
    Ok(())
}

impl Process {
    fn new(wasi: Wasi) -> Result<Process, Error> {
        let mut descriptors = Descriptors::default();
        let streams = [
            wasi.stdin.map_or_else(|| OpenFile::inherit(io::stdin(), rights::READ), |s| Ok(Descriptor::Reader(s))),
            wasi.stdout.map_or_else(|| OpenFile::inherit(io::stdout(), rights::WRITE), |s| Ok(Descriptor::Writer(s))),
            wasi.stderr.map_or_else(|| OpenFile::inherit(io::stderr(), rights::WRITE), |s| Ok(Descriptor::Writer(s))),
        ];
        for stream in streams {
            descriptors.insert(stream.map_err(|source| Error::system("share the standard streams", source))?);
        }
        for grant in wasi.grants {
            let dir = Dir::open_ambient_dir(&grant.host, cap_std::ambient_authority())
                .map_err(|source| Error::system(format!("open the folder {}", grant.host.display()), source))?;
            // C's library takes both names to mean the working folder, but Go's finds files only under "/".
            let name = if matches!(grant.guest.as_str(), "." | "./") { "/".into() } else { grant.guest };
            let watch: Option<Watch> = wasi.watcher.clone().map(|watcher| Watch::new(watcher, &grant.host));
            let folder = Folder { dir, writable: grant.writable, granted_as: Some(name), listing: Vec::new(), watch };
            descriptors.insert(Descriptor::Folder(folder));
        }
        Ok(Process { arguments: wasi.arguments, environment: wasi.environment, descriptors, random: wasi.random })
    }

    fn args_sizes_get(&mut self, guest: &mut Guest, results: [u64; 2]) -> Outcome {
        put_sizes(&self.arguments, guest, results)
    }

    fn args_get(&mut self, guest: &mut Guest, buffers: [u64; 2]) -> Outcome {
        put_strings(&self.arguments, guest, buffers)
    }

    fn environ_sizes_get(&mut self, guest: &mut Guest, results: [u64; 2]) -> Outcome {
        put_sizes(&self.environment, guest, results)
    }

    fn environ_get(&mut self, guest: &mut Guest, buffers: [u64; 2]) -> Outcome {
        put_strings(&self.environment, guest, buffers)
    }

    fn random_get(&mut self, guest: &mut Guest, [buffer, len]: [u64; 2]) -> Outcome {
        let bytes: &mut [u8] = guest.bytes_mut(buffer, len)?;
        let Some(fill) = &mut self.random else { return getrandom::fill(bytes).map_err(|_| Errno::IO) };
        fill(bytes);
        Ok(())
    }

    fn sched_yield(&mut self, _: &mut Guest, []: [u64; 0]) -> Outcome {
        std::thread::yield_now();
        Ok(())
    }

    /// Signals were withdrawn from WASI.
    fn proc_raise(&mut self, _: &mut Guest, [_signal]: [u64; 1]) -> Outcome {
        Err(Errno::NOSYS)
    }

    /// Preview 1 cannot create a socket, and none is ever granted.
    fn not_a_socket<const N: usize>(&mut self, _: &mut Guest, arguments: [u64; N]) -> Outcome {
        self.descriptors.get(arguments[0]).and(Err(Errno::NOTSOCK))
    }
}
