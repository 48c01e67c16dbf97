//! Errors as values. No panic leaves the library.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use serde_json::Value;

/// What a call gives. After any but the first, `sparkcast_error` says why.
#[repr(i32)]
#[derive(Clone, Copy)]
pub enum Status {
    Ok = 0,
    /// An argument is wrong. Nothing has changed.
    BadInput = 1,
    /// A fault in the library. The scene can only be closed.
    Broken = 2,
}

pub(crate) struct Failure(Status, String);

impl Failure {
    pub fn broken() -> Failure {
        Failure(Status::Broken, "an earlier call broke this scene; close it".to_owned())
    }
}

impl From<String> for Failure {
    fn from(cause: String) -> Failure {
        Failure(Status::BadInput, cause)
    }
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// Why this thread's last failed call failed, in UTF-8. It is lent until the next one fails there.
#[unsafe(no_mangle)]
pub extern "C" fn sparkcast_error() -> *const c_char {
    LAST_ERROR.with_borrow(|it| it.as_ptr())
}

pub(crate) fn guarded(call: impl FnOnce() -> Result<(), Failure>) -> Status {
    let result = catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|panic| {
        let cause =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        Err(Failure(
            Status::Broken,
            format!("a fault in Sparkcast: {}", cause.unwrap_or("unknown")),
        ))
    });
    let Err(Failure(status, cause)) = result else { return Status::Ok };
    LAST_ERROR.set(CString::new(cause.replace('\0', " ")).unwrap_or_default());
    status
}

pub(crate) fn given<T>(pointer: Option<T>, name: &str) -> Result<T, String> {
    pointer.ok_or_else(|| format!("{name} is NULL"))
}

pub(crate) unsafe fn optional_text<'a>(
    text: *const c_char,
    name: &str,
) -> Result<Option<&'a str>, String> {
    let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_str());
    text.transpose().map_err(|_| format!("{name} is not UTF-8"))
}

pub(crate) unsafe fn text<'a>(text: *const c_char, name: &str) -> Result<&'a str, String> {
    given(unsafe { optional_text(text, name) }?, name)
}

pub(crate) fn json(text: &str, name: &str) -> Result<Value, String> {
    let object = serde_json::from_str(text).map(Value::Object);
    object.map_err(|cause| format!("{name} is not a JSON object: {cause}"))
}
