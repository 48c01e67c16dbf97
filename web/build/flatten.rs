//! Gives each member of a struct a variable or a parameter of its own.
//!
//! Adreno's OpenGL drivers keep 16 bits of a struct's member, whatever precision it is declared with
//! (KhronosGroup/WebGL#3351). A function leaves the members of its result in global variables.

use std::collections::{HashMap, HashSet};

use naga::valid::{FunctionInfo, ModuleInfo};
use naga::{
    AddressSpace, ArraySize, Block, Expression, Function, FunctionArgument, GlobalVariable, Handle,
    ImageQuery, LocalVariable, Module, Range, SampleLevel, Span, Statement, Type, TypeInner,
};

const NOWHERE: Span = Span::UNDEFINED;

type Id = Handle<Expression>;

/// Only a uniform is still a struct, and an entry point's result, whose members are named after those variables.
pub fn flatten(old: &Module, info: &ModuleInfo) -> Module {
    let mut shared = Shared { old, new: old.clone(), results: HashMap::new(), kept: Vec::new() };
    for (handle, function) in old.functions.iter() {
        shared.new.functions[handle] = Flattener::run(&mut shared, function, &info[handle], false);
    }
    for (at, entry) in old.entry_points.iter().enumerate() {
        let function = Flattener::run(&mut shared, &entry.function, info.get_entry_point(at), true);
        shared.new.entry_points[at].function = function;
    }
    shared.new
}

struct Shared<'a> {
    old: &'a Module,
    new: Module,
    /// The variable for a result's first leaf of a type, for its second, and so on.
    results: HashMap<(Handle<Type>, usize), Handle<GlobalVariable>>,
    /// For each function so far, which leaves of its parameters it reads.
    kept: Vec<Vec<bool>>,
}

impl Shared<'_> {
    /// Those of a struct, or of an array of structs.
    fn parts(&self, ty: Handle<Type>) -> Option<Vec<Handle<Type>>> {
        match self.old.types[ty].inner {
            TypeInner::Struct { ref members, .. } => Some(members.iter().map(|it| it.ty).collect()),
            TypeInner::Array { base, size: ArraySize::Constant(size), .. } => {
                self.parts(base).map(|_| vec![base; size.get() as usize])
            }
            _ => None,
        }
    }

    fn leaves(&self, ty: Handle<Type>) -> Vec<Handle<Type>> {
        self.parts(ty)
            .map_or(vec![ty], |parts| parts.into_iter().flat_map(|it| self.leaves(it)).collect())
    }

    /// Nothing for a function that can return its result as it is.
    fn result_variables(&mut self, function: &Function) -> Option<Vec<Handle<GlobalVariable>>> {
        let whole =
            function.result.as_ref().map(|it| it.ty).filter(|&ty| self.parts(ty).is_some())?;
        let leaves = self.leaves(whole);
        let variable = |(at, &ty): (usize, &Handle<Type>)| {
            let name = Some(format!("V{}", self.results.len()));
            let (space, memory_decorations) = (AddressSpace::Private, Default::default());
            let variable =
                GlobalVariable { name, space, binding: None, ty, init: None, memory_decorations };
            let key = (ty, leaves[..at].iter().filter(|&&it| it == ty).count());
            *self
                .results
                .entry(key)
                .or_insert_with(|| self.new.global_variables.append(variable, NOWHERE))
        };
        Some(leaves.iter().enumerate().map(variable).collect())
    }
}

struct Flattener<'a, 'b> {
    shared: &'a mut Shared<'b>,
    old: &'a Function,
    info: &'a FunctionInfo,
    new: Function,
    /// What stands for each of the old expressions.
    leaves: HashMap<Id, Vec<Id>>,
    arguments: Vec<Vec<Id>>,
    locals: Vec<Vec<Id>>,
    read: HashSet<Id>,
    /// The statements of the block that is being written.
    block: Block,
}

impl<'a, 'b> Flattener<'a, 'b> {
    fn run(
        shared: &'a mut Shared<'b>,
        old: &'a Function,
        info: &'a FunctionInfo,
        is_entry: bool,
    ) -> Function {
        let (leaves, arguments, locals, read, block) = Default::default();
        let new =
            Function { name: old.name.clone(), result: old.result.clone(), ..Function::default() };
        let mut it = Flattener { shared, old, info, new, leaves, arguments, locals, read, block };
        it.declare(is_entry);
        it.new.body = it.block(&old.body);
        for (handle, local) in old.local_variables.iter() {
            let inits = local.init.map_or(Vec::new(), |init| it.values(init));
            for (&pointer, init) in it.locals[handle.index()].iter().zip(inits) {
                let Expression::LocalVariable(leaf) = it.new.expressions[pointer] else { continue };
                it.new.local_variables[leaf].init = Some(init);
            }
        }
        it.drop_unread_arguments(is_entry);
        it.new
    }

    fn declare(&mut self, is_entry: bool) {
        for argument in &self.old.arguments {
            let bindings = match &self.shared.old.types[argument.ty].inner {
                TypeInner::Struct { members, .. } if is_entry => {
                    members.iter().map(|it| it.binding.clone()).collect()
                }
                _ => vec![argument.binding.clone()],
            };
            let leaves =
                self.shared.leaves(argument.ty).into_iter().zip(bindings.into_iter().cycle());
            let leaves = leaves.map(|(ty, binding)| {
                self.new.arguments.push(FunctionArgument { ty, binding, ..argument.clone() });
                self.add(Expression::FunctionArgument(self.new.arguments.len() as u32 - 1))
            });
            let leaves = leaves.collect();
            self.arguments.push(leaves);
        }
        for (_, local) in self.old.local_variables.iter() {
            let leaves = self.shared.leaves(local.ty).into_iter().map(|ty| {
                let leaf = self
                    .new
                    .local_variables
                    .append(LocalVariable { name: None, ty, init: None }, NOWHERE);
                self.add(Expression::LocalVariable(leaf))
            });
            let leaves = leaves.collect();
            self.locals.push(leaves);
        }
        let Some(variables) = self.shared.result_variables(self.old) else { return };
        self.new.result = self.new.result.take().filter(|_| is_entry).map(|mut result| {
            let mut ty = self.shared.old.types[result.ty].clone();
            if let TypeInner::Struct { members, .. } = &mut ty.inner {
                let names =
                    variables.iter().map(|&it| self.shared.new.global_variables[it].name.clone());
                members.iter_mut().zip(names).for_each(|(member, name)| member.name = name);
            }
            result.ty = self.shared.new.types.insert(ty, NOWHERE);
            result
        });
    }

    /// Most are, and WebGL limits their number.
    fn drop_unread_arguments(&mut self, is_entry: bool) {
        let mut kept = Vec::new();
        for (&leaf, argument) in
            self.arguments.iter().flatten().zip(std::mem::take(&mut self.new.arguments))
        {
            let is_kept = is_entry || self.read.contains(&leaf);
            self.new.expressions[leaf] = match is_kept {
                true => Expression::FunctionArgument(self.new.arguments.len() as u32),
                false => Expression::ZeroValue(argument.ty),
            };
            self.new.arguments.extend(is_kept.then_some(argument));
            kept.push(is_kept);
        }
        self.shared.kept.push(kept);
    }

    fn block(&mut self, old: &Block) -> Block {
        let outer = std::mem::take(&mut self.block);
        old.iter().for_each(|statement| self.statement(statement));
        std::mem::replace(&mut self.block, outer)
    }

    fn statement(&mut self, old: &Statement) {
        let new = match *old {
            Statement::Emit(ref range) => return range.clone().for_each(|it| _ = self.expand(it)),
            Statement::Block(ref block) => Statement::Block(self.block(block)),
            Statement::If { condition, ref accept, ref reject } => {
                let condition = self.value(condition);
                Statement::If { condition, accept: self.block(accept), reject: self.block(reject) }
            }
            Statement::Loop { ref body, ref continuing, break_if: None } => Statement::Loop {
                body: self.block(body),
                continuing: self.block(continuing),
                break_if: None,
            },
            Statement::Store { pointer, value } => {
                let pointers = self.expand(pointer);
                return self.store(pointers, value);
            }
            Statement::Return { value: Some(value) } => match self.result_pointers(self.old) {
                Some(pointers) => {
                    self.store(pointers, value);
                    let (whole, components) =
                        (self.new.result.as_ref().map(|it| it.ty), self.values(value));
                    Statement::Return {
                        value: whole.map(|ty| self.add(Expression::Compose { ty, components })),
                    }
                }
                None => Statement::Return { value: Some(self.value(value)) },
            },
            Statement::Call { function, ref arguments, result: Some(result) } => {
                return self.call(function, arguments, result);
            }
            Statement::Break | Statement::Continue | Statement::Kill => old.clone(),
            _ => panic!("a browser's shader cannot have {old:?}"),
        };
        self.block.push(new, NOWHERE);
    }

    fn store(&mut self, pointers: Vec<Id>, value: Id) {
        for (pointer, value) in pointers.into_iter().zip(self.values(value)) {
            self.block.push(Statement::Store { pointer, value }, NOWHERE);
        }
    }

    fn call(&mut self, function: Handle<Function>, arguments: &[Id], old_result: Id) {
        let mut arguments: Vec<_> = arguments.iter().flat_map(|&it| self.expand(it)).collect();
        let mut kept = self.shared.kept[function.index()].iter();
        arguments.retain(|_| kept.next() == Some(&true));
        self.read.extend(&arguments);
        let pointers = self.result_pointers(&self.shared.old.functions[function]);
        let result = pointers
            .is_none()
            .then(|| self.new.expressions.append(Expression::CallResult(function), NOWHERE));
        self.block.push(Statement::Call { function, arguments, result }, NOWHERE);
        let loads =
            pointers.into_iter().flatten().map(|pointer| self.add(Expression::Load { pointer }));
        let leaves = loads.chain(result).collect();
        self.leaves.insert(old_result, leaves);
    }

    fn result_pointers(&mut self, function: &Function) -> Option<Vec<Id>> {
        let variables = self.shared.result_variables(function)?;
        Some(variables.into_iter().map(|it| self.add(Expression::GlobalVariable(it))).collect())
    }

    fn add(&mut self, expression: Expression) -> Id {
        let needs_emit = !expression.needs_pre_emit();
        let id = self.new.expressions.append(expression, NOWHERE);
        if needs_emit {
            self.block.push(Statement::Emit(Range::new_from_bounds(id, id)), NOWHERE);
        }
        id
    }

    fn values(&mut self, old: Id) -> Vec<Id> {
        let leaves = self.expand(old);
        self.read.extend(&leaves);
        leaves
    }

    fn value(&mut self, old: Id) -> Id {
        let [leaf] = self.values(old)[..] else { panic!("a struct is indexed by a variable") };
        leaf
    }

    /// The parts of an expression's type, or of what it points to.
    fn parts(&self, old: Id) -> Option<Vec<Handle<Type>>> {
        let ty = &self.info[old].ty;
        match (&self.old.expressions[old], ty.inner_with(&self.shared.old.types)) {
            (Expression::GlobalVariable(_), _) => None,
            (_, &TypeInner::Pointer { base, .. }) => self.shared.parts(base),
            _ => self.shared.parts(ty.handle()?),
        }
    }

    fn expand(&mut self, old: Id) -> Vec<Id> {
        if let Some(known) = self.leaves.get(&old) {
            return known.clone();
        }
        let leaves = match self.old.expressions[old] {
            Expression::FunctionArgument(at) => self.arguments[at as usize].clone(),
            Expression::LocalVariable(local) => self.locals[local.index()].clone(),
            Expression::ZeroValue(ty) => self
                .shared
                .leaves(ty)
                .into_iter()
                .map(|ty| self.add(Expression::ZeroValue(ty)))
                .collect(),
            Expression::Load { pointer } => self
                .expand(pointer)
                .into_iter()
                .map(|pointer| self.add(Expression::Load { pointer }))
                .collect(),
            Expression::Compose { ref components, .. } if self.parts(old).is_some() => {
                components.iter().flat_map(|&it| self.expand(it)).collect()
            }
            Expression::AccessIndex { base, index } if let Some(parts) = self.parts(base) => {
                let count =
                    |parts: &[_]| parts.iter().map(|&it| self.shared.leaves(it).len()).sum();
                let [start, end] = [index, index + 1].map(|it| count(&parts[..it as usize]));
                self.expand(base)[start..end].to_vec()
            }
            ref other => {
                let mut copy = other.clone();
                operands(&mut copy).into_iter().for_each(|it| *it = self.value(*it));
                vec![self.add(copy)]
            }
        };
        self.leaves.insert(old, leaves.clone());
        leaves
    }
}

fn operands(expression: &mut Expression) -> Vec<&mut Id> {
    use Expression::*;
    match expression {
        Literal(_) | Constant(_) | GlobalVariable(_) => Vec::new(),
        Compose { components, .. } => components.iter_mut().collect(),
        AccessIndex { base: a, .. } | Splat { value: a, .. } | Swizzle { vector: a, .. } => vec![a],
        Unary { expr: a, .. } | Derivative { expr: a, .. } | As { expr: a, .. } => vec![a],
        Relational { argument: a, .. } => vec![a],
        ImageQuery { image, query: self::ImageQuery::Size { level: None } } => vec![image],
        Access { base: a, index: b } | Binary { left: a, right: b, .. } => vec![a, b],
        Select { condition, accept, reject } => vec![condition, accept, reject],
        Math { arg, arg1, arg2, arg3, .. } => {
            [arg].into_iter().chain(arg1).chain(arg2).chain(arg3).collect()
        }
        ImageLoad { image, coordinate, array_index, sample: None, level } => {
            [image, coordinate].into_iter().chain(array_index).chain(level).collect()
        }
        ImageSample {
            image,
            sampler,
            coordinate,
            array_index,
            level,
            offset: None,
            depth_ref: None,
            ..
        } => {
            let level = if let SampleLevel::Exact(level) = level { Some(level) } else { None };
            [image, sampler, coordinate].into_iter().chain(array_index).chain(level).collect()
        }
        _ => panic!("a browser's shader cannot have {expression:?}"),
    }
}
