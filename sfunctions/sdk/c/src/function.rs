//! `struct pass_function`, made to implement the SDK's traits.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::process::ExitCode;
use std::ptr;

use pass_sdk::{
    Alert, Config, Direction, Fid, Finding, Findings, Function, Job, PayloadHalf, Wants,
};

use crate::job::{CJob, KINDS};
use crate::output::{CAlert, CFinding};
use crate::{items, text};

type Refusal = *const c_char;
type EndFlow = extern "C" fn(*mut c_void);

#[derive(Clone, Copy)]
#[repr(C)]
struct CFunction {
    size: usize,
    kinds: [u32; 2],
    fields: *const *const c_char,
    config_keys: *const *const c_char,
    rule_size: usize,
    add_rule: Option<extern "C" fn(*mut c_void, Fid, &CConfig) -> Refusal>,
    update_rule: Option<extern "C" fn(*mut c_void, Fid, &CConfig, *const c_void) -> Refusal>,
    delete_rule: Option<extern "C" fn(*mut c_void, Fid)>,
    packet: Option<extern "C" fn(*const c_void, &CJob, &mut Findings<u64>)>,
    slot_size: usize,
    commit: Option<extern "C" fn(*const c_void, &CJob, &mut CFinding, *mut c_void)>,
    end_flow: Option<EndFlow>,
    log: Option<extern "C" fn(*const c_void, &CJob, &CFinding, &mut CAlert)>,
}

struct CConfig(Vec<(String, CString)>);

#[unsafe(no_mangle)]
unsafe extern "C" fn pass_config_get(config: &CConfig, key: *const c_char) -> *const c_char {
    // SAFETY: it is a string.
    let key = unsafe { text(key) };
    config
        .0
        .iter()
        .find(|(known, _)| *known == key)
        .map_or(ptr::null(), |(_, value)| value.as_ptr())
}

/// Zeroed bytes that never move, aligned like those of `malloc`.
struct Memory(Vec<u128>);

impl Memory {
    fn new(size: usize) -> Self {
        Self(vec![0; size.div_ceil(size_of::<u128>())])
    }

    fn get(&self) -> *const c_void {
        self.0.as_ptr().cast()
    }

    fn get_mut(&mut self) -> *mut c_void {
        self.0.as_mut_ptr().cast()
    }
}

struct Slot(Memory, Option<EndFlow>);

impl Drop for Slot {
    fn drop(&mut self) {
        self.1.inspect(|end_flow| end_flow(self.0.get_mut()));
    }
}

struct Adapter {
    c: CFunction,
    fields: Vec<CString>,
    config_keys: Vec<CString>,
}

// SAFETY: the pointers in `c` are not followed again, and only `packet` runs on other threads.
unsafe impl Sync for Adapter {}

fn names(list: &[CString]) -> Vec<&str> {
    list.iter().map(|name| name.to_str().unwrap_or("?")).collect()
}

impl Adapter {
    fn rule(&self, fid: Fid, config: &Config, previous: Option<&Memory>) -> Result<Memory, String> {
        config.allow_only(&names(&self.config_keys))?;
        let member = |(key, value): (&str, &str)| match CString::new(value) {
            Ok(value) => Ok((key.into(), value)),
            Err(_) => Err(format!("the value of {key:?} has a NUL")),
        };
        let config = CConfig(config.iter().map(member).collect::<Result<_, _>>()?);
        let mut rule = Memory::new(self.c.rule_size);
        let refusal = match (self.c.update_rule.zip(previous), self.c.add_rule) {
            (Some((update, previous)), _) => update(rule.get_mut(), fid, &config, previous.get()),
            (None, Some(add)) => add(rule.get_mut(), fid, &config),
            (None, None) => ptr::null(),
        };
        // SAFETY: it is a string.
        if refusal.is_null() { Ok(rule) } else { Err(unsafe { text(refusal) }.into()) }
    }
}

impl Function for Adapter {
    type Config = Config;
    type Rule = Memory;

    fn add_rule(&self, fid: Fid, config: &Config) -> Result<Memory, String> {
        self.rule(fid, config, None)
    }

    fn update_rule(&self, fid: Fid, config: &Config, previous: &Memory) -> Result<Memory, String> {
        self.rule(fid, config, Some(previous))
    }

    fn delete_rule(&self, fid: Fid, mut rule: Memory) {
        self.c.delete_rule.inspect(|delete| delete(rule.get_mut(), fid));
    }
}

impl PayloadHalf for Adapter {
    type Detail = u64;
    type Slot = Option<Slot>;

    fn wants(&self) -> Wants {
        let [to_server, to_client] = self.c.kinds.map(|bits| -> Vec<_> {
            KINDS.iter().filter(|(bit, _)| bits & bit != 0).map(|(_, kind)| *kind).collect()
        });
        Wants::new()
            .jobs(Direction::ToServer, &to_server)
            .jobs(Direction::ToClient, &to_client)
            .fields(&names(&self.fields))
    }

    fn packet(&self, rule: &Memory, job: &Job, findings: &mut Findings<u64>) {
        self.c.packet.inspect(|packet| packet(rule.get(), &CJob::new(job, &self.fields), findings));
    }

    fn commit(&self, rule: &Memory, job: &Job, finding: &mut Finding<u64>, slot: &mut Self::Slot) {
        let Some(commit) = self.c.commit else { return };
        let slot = slot.get_or_insert_with(|| Slot(Memory::new(self.c.slot_size), self.c.end_flow));
        let mut changed = CFinding::new(finding);
        commit(rule.get(), &CJob::new(job, &self.fields), &mut changed, slot.0.get_mut());
        changed.copy_to(finding);
    }

    fn log(&self, rule: &Memory, job: &Job, finding: &Finding<u64>) -> Alert {
        let (job, mut alert) = (CJob::new(job, &self.fields), CAlert::default());
        self.c.log.inspect(|log| log(rule.get(), &job, &CFinding::new(finding), &mut alert));
        alert.finish()
    }
}

/// # Safety
/// `list` is NULL, or strings followed by NULL.
unsafe fn strings(list: *const *const c_char) -> Vec<CString> {
    if list.is_null() {
        return Vec::new();
    }
    // SAFETY: the caller's promise.
    unsafe {
        let all = (0..).map(|index| *list.add(index)).take_while(|string| !string.is_null());
        all.map(|string| CStr::from_ptr(string).into()).collect()
    }
}

/// # Safety
/// `given` has as many bytes as its first member says.
unsafe fn adapt(given: *const CFunction) -> Result<Adapter, &'static str> {
    // SAFETY: the caller's promise.
    let bytes = unsafe { items(given.cast::<u8>(), given.cast::<usize>().read()) };
    // A later version that adds members has to take a shorter structure, and zero the rest.
    let Some(later) = bytes.get(size_of::<CFunction>()..) else {
        return Err("size must be sizeof(struct pass_function)");
    };
    // SAFETY: it has all the members.
    let c = unsafe { *given };
    let known = KINDS.iter().fold(0, |bits, (bit, _)| bits | bit);
    if later.iter().any(|&byte| byte != 0) || (c.kinds[0] | c.kinds[1]) & !known != 0 {
        return Err("the function asks for more than this libpass.a has");
    }
    if c.packet.is_none() || c.log.is_none() {
        return Err("packet and log are required");
    }
    // SAFETY: both are such lists.
    Ok(unsafe { Adapter { c, fields: strings(c.fields), config_keys: strings(c.config_keys) } })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pass_serve(function: *const CFunction) -> c_int {
    // SAFETY: it starts with its size.
    match unsafe { adapt(function) } {
        Ok(adapter) => c_int::from(pass_sdk::serve(&adapter) != ExitCode::SUCCESS),
        Err(why) => {
            eprintln!("pass_serve: {why}");
            1
        }
    }
}
