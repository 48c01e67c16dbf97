//! Turns overrides into switches: constants named `Z0`, `Z1` and so on, for which the linker writes literals.
//!
//! naga resolves overrides only when it writes a shader, and a driver inlines every call before it drops
//! a dead branch. So each block that overrides can rule out gets an `if` on one switch, which the linker empties.

use std::collections::HashMap;

use naga::{
    Arena, BinaryOperator, Block, Constant, Expression, Function, Handle, Literal, LocalVariable,
    Module, Scalar, Span, Statement, Type, TypeInner, UnaryOperator,
};
use serde_json::{Value, json};

/// A number, an override's name, or an operator and two formulas. Booleans are 0 and 1.
type Formula = Value;

/// Gives each switch's formula, and whether it is a boolean.
pub fn replace_overrides(module: &mut Module) -> Vec<(Formula, bool)> {
    let mut overrides = HashMap::new();
    for (handle, it) in std::mem::take(&mut module.overrides).iter() {
        // One that does not follow from others is the host's to give.
        let init = it.init.and_then(|init| formula(&module.global_expressions, init, &overrides));
        let init = init.filter(|it| !it.is_number()).unwrap_or_else(|| json!(it.name));
        overrides.insert(handle, (init, module.types[it.ty].inner.scalar() == Some(Scalar::BOOL)));
    }
    let mut functions: Vec<_> = crate::shaders::functions(module).map(std::mem::take).collect();
    let mut switches = Switches { module, overrides, made: Vec::new() };
    for Function { expressions, body, local_variables, .. } in &mut functions {
        let unnamed = local_variables.iter().filter(|it| it.1.name.is_none());
        switches.guard(
            body,
            expressions,
            &mut unnamed.map(|it| (it.0, [json!(1), json!(1)])).collect(),
        );
        for (_, expression) in expressions.iter_mut() {
            if let Expression::Override(handle) = expression {
                *expression = switches.constant(switches.overrides[handle].clone());
            }
        }
    }
    let made = switches.made.into_iter().map(|it| it.0).collect();
    crate::shaders::functions(module).zip(functions).for_each(|(place, it)| *place = it);
    made
}

type Overrides = HashMap<Handle<naga::Override>, (Formula, bool)>;

struct Switches<'a> {
    module: &'a mut Module,
    overrides: Overrides,
    made: Vec<((Formula, bool), Handle<Constant>)>,
}

/// naga makes `a && b` and `a || b` an `if` that fills a variable with no name. For each of those, what has
/// to hold for it to be true, and to be false.
type Needs = HashMap<Handle<LocalVariable>, [Formula; 2]>;

impl Switches<'_> {
    fn guard(&mut self, block: &mut Block, expressions: &mut Arena<Expression>, known: &mut Needs) {
        for statement in block.iter_mut() {
            match statement {
                Statement::If { condition, accept, reject } => {
                    self.guard(accept, expressions, known);
                    self.guard(reject, expressions, known);
                    let [to_accept, to_reject] = self.needs(*condition, expressions, known);
                    if let (Some(first), Some(second)) = (stored(accept), stored(reject))
                        && let Expression::LocalVariable(variable) = expressions[first.0]
                        && known.contains_key(&variable)
                    {
                        let [a, b] = [first, second].map(|it| self.needs(it.1, expressions, known));
                        let either = |at: usize| {
                            or(
                                and(to_accept.clone(), a[at].clone()),
                                and(to_reject.clone(), b[at].clone()),
                            )
                        };
                        known.insert(variable, [either(0), either(1)]);
                    }
                    let is_exact = formula(expressions, *condition, &self.overrides).is_some();
                    let mut switch =
                        |need| expressions.append(self.constant((need, true)), Span::UNDEFINED);
                    if is_exact {
                        *condition = switch(to_accept);
                    } else if to_accept != 1 {
                        nest(accept, switch(to_accept));
                    }
                    if to_reject != 1 && reject.len() > 1 {
                        nest(reject, switch(to_reject));
                    }
                }
                Statement::Loop { body, .. } | Statement::Block(body) => {
                    self.guard(body, expressions, known)
                }
                _ => {}
            }
        }
    }

    fn needs(
        &self,
        condition: Handle<Expression>,
        all: &Arena<Expression>,
        known: &Needs,
    ) -> [Formula; 2] {
        match (formula(all, condition, &self.overrides), &all[condition]) {
            (Some(exact), _) => [exact.clone(), not(exact)],
            (_, &Expression::Load { pointer })
                if let Expression::LocalVariable(variable) = all[pointer]
                    && let Some(needs) = known.get(&variable) =>
            {
                needs.clone()
            }
            (_, &Expression::Unary { op: UnaryOperator::LogicalNot, expr }) => {
                let [to_be_true, to_be_false] = self.needs(expr, all, known);
                [to_be_false, to_be_true]
            }
            _ => [json!(1), json!(1)],
        }
    }

    fn constant(&mut self, switch: (Formula, bool)) -> Expression {
        if let Some(&(_, constant)) = self.made.iter().find(|it| it.0 == switch) {
            return Expression::Constant(constant);
        }
        let (module, span) = (&mut *self.module, Span::UNDEFINED);
        let value = if switch.1 { Literal::Bool(false) } else { Literal::U32(0) };
        let ty = module
            .types
            .insert(Type { name: None, inner: TypeInner::Scalar(value.scalar()) }, span);
        let init = module.global_expressions.append(Expression::Literal(value), span);
        let name = Some(format!("Z{}", self.made.len()));
        let constant = module.constants.append(Constant { name, ty, init }, span);
        self.made.push((switch, constant));
        Expression::Constant(constant)
    }
}

/// Nothing, unless overrides alone decide its value.
fn formula(
    all: &Arena<Expression>,
    handle: Handle<Expression>,
    overrides: &Overrides,
) -> Option<Formula> {
    let part = |handle| formula(all, handle, overrides);
    Some(match all[handle] {
        Expression::Literal(Literal::Bool(value)) => json!(u32::from(value)),
        Expression::Literal(Literal::U32(value)) => json!(value),
        Expression::Override(handle) => overrides[&handle].0.clone(),
        Expression::Unary { op: UnaryOperator::LogicalNot, expr } => not(part(expr)?),
        Expression::Binary { op, left, right } => match op {
            BinaryOperator::And => json!(["&", part(left)?, part(right)?]),
            BinaryOperator::InclusiveOr => json!(["|", part(left)?, part(right)?]),
            BinaryOperator::Equal => json!(["==", part(left)?, part(right)?]),
            BinaryOperator::NotEqual => not(json!(["==", part(left)?, part(right)?])),
            BinaryOperator::Greater => json!([">", part(left)?, part(right)?]),
            _ => return None,
        },
        _ => return None,
    })
}

fn not(a: Formula) -> Formula {
    a.as_u64().map_or_else(|| json!(["==", a, 0]), |number| json!(u32::from(number == 0)))
}

fn and(a: Formula, b: Formula) -> Formula {
    match (a.as_u64(), b.as_u64()) {
        (Some(0), _) | (_, Some(1)) => a,
        (Some(1), _) | (_, Some(0)) => b,
        _ => json!(["&", a, b]),
    }
}

fn or(a: Formula, b: Formula) -> Formula {
    match (a.as_u64(), b.as_u64()) {
        (Some(1), _) | (_, Some(0)) => a,
        (Some(0), _) | (_, Some(1)) => b,
        _ => json!(["|", a, b]),
    }
}

/// Where a block's last statement stores, and what.
fn stored(block: &Block) -> Option<(Handle<Expression>, Handle<Expression>)> {
    match *block.last()? {
        Statement::Store { pointer, value } => Some((pointer, value)),
        _ => None,
    }
}

fn nest(block: &mut Block, condition: Handle<Expression>) {
    let accept = std::mem::take(block);
    block.push(Statement::If { condition, accept, reject: Block::new() }, Span::UNDEFINED);
}
