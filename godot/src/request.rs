//! What a script awaits.

use godot::prelude::*;

#[derive(GodotClass)]
#[class(init, internal, base = RefCounted)]
pub struct SparkcastRequest {
    base: Base<RefCounted>,
}

#[godot_api]
impl SparkcastRequest {
    #[signal]
    fn done(answer: VarDictionary);
}

/// It has to be kept until it is finished.
pub struct Request(Gd<SparkcastRequest>);

impl Request {
    pub fn start() -> (Request, Signal) {
        let request = SparkcastRequest::new_gd();
        let signal = Signal::from_object_signal(&request, "done");
        (Request(request), signal)
    }

    /// The script goes on within this call.
    pub fn finish(mut self, answer: &VarDictionary) {
        self.0.emit_signal("done", &[answer.to_variant()]);
    }
}
