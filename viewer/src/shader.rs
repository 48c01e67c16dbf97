//! Specialises a shader before a driver sees it.
//!
//! A driver inlines every call before it drops a branch that is never taken, so its time would grow
//! with all that Sparkcast can do and not with what an effect uses.

use std::collections::HashMap;
use std::sync::OnceLock;

use sparkcast_shaders::with_64_bits;
use wgpu::naga::back::pipeline_constants::process_overrides;
use wgpu::naga::compact::{KeepUnused, compact};
use wgpu::naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use wgpu::naga::{
    self, Block, Expression, Function, Handle, Literal, Module, Statement, UnaryOperator,
};

use crate::Gpu;

const TESTED: &str = "the shaders and their constants are tested";

/// One of `sparkcast-shaders`.
pub(crate) struct Shader {
    label: &'static str,
    source: &'static str,
    /// For devices without integers of 64 bits, and with them.
    parsed: [OnceLock<(Module, ModuleInfo)>; 2],
}

impl Shader {
    pub const fn new(label: &'static str, source: &'static str) -> Shader {
        Shader { label, source, parsed: [const { OnceLock::new() }; 2] }
    }

    fn parsed(&self, gpu: &Gpu) -> &(Module, ModuleInfo) {
        let has_64_bits = gpu.device.features().contains(wgpu::Features::SHADER_INT64);
        self.parsed[usize::from(has_64_bits)].get_or_init(|| {
            let source = if has_64_bits { &with_64_bits(self.source) } else { self.source };
            let module = naga::front::wgsl::parse_str(source).expect(TESTED);
            let info =
                Validator::new(ValidationFlags::empty(), Capabilities::all()).validate(&module);
            (module, info.expect(TESTED))
        })
    }

    /// With these values for its overrides, and without the code that they turn off.
    pub fn with(&self, gpu: &Gpu, constants: &[(&str, f64)]) -> wgpu::ShaderModule {
        let (module, info) = self.parsed(gpu);
        let constants = constants.iter().map(|&(name, value)| (name.to_owned(), value)).collect();
        let mut module =
            process_overrides(module, info, None, &constants).expect(TESTED).0.into_owned();
        let flags = module.constants.iter().filter_map(|(handle, constant)| {
            match module.global_expressions[constant.init] {
                Expression::Literal(Literal::Bool(value)) => Some((handle, value)),
                _ => None,
            }
        });
        let flags: HashMap<_, _> = flags.collect();
        let entry_points = module.entry_points.iter_mut().map(|entry| &mut entry.function);
        for Function { expressions, body, named_expressions, .. } in
            module.functions.iter_mut().map(|it| it.1).chain(entry_points)
        {
            Pruner { expressions, flags: &flags, loaded: HashMap::new(), stored: None }.prune(body);
            // A name would keep what only a dropped branch computed.
            named_expressions.clear();
        }
        compact(&mut module, KeepUnused::No);
        let source = wgpu::ShaderSource::Naga(std::borrow::Cow::Owned(module));
        gpu.device
            .create_shader_module(wgpu::ShaderModuleDescriptor { label: Some(self.label), source })
    }
}

/// Drops one function's dead branches.
struct Pruner<'a> {
    expressions: &'a naga::Arena<Expression>,
    flags: &'a HashMap<Handle<naga::Constant>, bool>,
    /// The loads whose values are known.
    loaded: HashMap<Handle<Expression>, bool>,
    /// What the last statement stored, and where. `a && b` passes through a variable.
    stored: Option<(Handle<Expression>, bool)>,
}

impl Pruner<'_> {
    fn value(&self, expression: Handle<Expression>) -> Option<bool> {
        match self.expressions[expression] {
            Expression::Literal(Literal::Bool(value)) => Some(value),
            Expression::Constant(constant) => self.flags.get(&constant).copied(),
            Expression::Unary { op: UnaryOperator::LogicalNot, expr } => {
                self.value(expr).map(|it| !it)
            }
            _ => self.loaded.get(&expression).copied(),
        }
    }

    fn prune(&mut self, block: &mut Block) {
        for statement in block.iter_mut() {
            if let Statement::If { condition, accept, reject } = statement
                && let Some(is_taken) = self.value(*condition)
            {
                *statement =
                    Statement::Block(std::mem::take(if is_taken { accept } else { reject }));
            }
            match statement {
                Statement::Block(inner) => self.prune(inner),
                Statement::Store { pointer, value } => {
                    self.stored = self.value(*value).map(|it| (*pointer, it))
                }
                Statement::Emit(range) => {
                    let Some((place, value)) = self.stored else { continue };
                    // Each use of a variable is an expression of its own.
                    let is_place =
                        |pointer: Handle<_>| self.expressions[pointer] == self.expressions[place];
                    let is_load = |&it: &Handle<_>| matches!(self.expressions[it], Expression::Load { pointer } if is_place(pointer));
                    self.loaded.extend(range.clone().filter(is_load).map(|load| (load, value)));
                }
                Statement::If { accept: first, reject: second, .. }
                | Statement::Loop { body: first, continuing: second, .. } => {
                    for inner in [first, second] {
                        self.stored = None;
                        self.prune(inner);
                    }
                    self.stored = None;
                }
                _ => self.stored = None,
            }
        }
    }
}
