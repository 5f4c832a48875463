//! A JSON object that leaves out what is not known.

use serde::Serialize;
use serde_json::{Map, Value};

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Object(Map<String, Value>);

/// Bytes off the wire as a JSON string.
pub(crate) fn text(bytes: &[u8]) -> Value {
    String::from_utf8_lossy(bytes).into()
}

impl Object {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds nothing for `None`, or for an empty [`Object`].
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        match value.into() {
            Value::Null => {}
            value => _ = self.0.insert(name.into(), value),
        }
        self
    }

    pub fn without(mut self, name: &str) -> Self {
        self.0.shift_remove(name);
        self
    }

    pub fn and(mut self, others: Self) -> Self {
        self.0.extend(others.0);
        self
    }
}

impl From<Object> for Value {
    fn from(object: Object) -> Self {
        if object.is_empty() { Self::Null } else { Self::Object(object.0) }
    }
}
