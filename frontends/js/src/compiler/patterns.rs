//! Destructuring, in declarations and in assignments.

use oxc_ast::ast::*;
use oxc_span::Span;

use super::emitter::Emitter;
use super::places::{Key, Place};
use crate::bytecode::{ErrorKind, Instruction, Oddball, Reg, Test};

/// How a declaration's names get their values.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Binding {
    Assign,
    Initialize,
}

impl Binding {
    pub fn of(declaration: &VariableDeclaration) -> Binding {
        if declaration.kind.is_var() { Binding::Assign } else { Binding::Initialize }
    }
}

/// oxc has one kind of pattern for declarations and another for assignments; this is either.
#[derive(Clone, Copy)]
enum Target<'t, 'a> {
    Declared(&'t BindingPattern<'a>, Binding),
    Assigned(&'t AssignmentTarget<'a>),
    Shorthand(&'t IdentifierReference<'a>),
}

#[derive(Clone, Copy)]
struct Element<'t, 'a> {
    target: Target<'t, 'a>,
    default: Option<&'t Expression<'a>>,
}

impl<'t, 'a> Element<'t, 'a> {
    fn plain(target: Target<'t, 'a>) -> Self {
        Element { target, default: None }
    }

    fn declared(pattern: &'t BindingPattern<'a>, binding: Binding) -> Self {
        match pattern {
            BindingPattern::AssignmentPattern(pattern) => {
                Element { target: Target::Declared(&pattern.left, binding), default: Some(&pattern.right) }
            }
            _ => Element::plain(Target::Declared(pattern, binding)),
        }
    }

    fn assigned(target: &'t AssignmentTargetMaybeDefault<'a>) -> Self {
        match target {
            AssignmentTargetMaybeDefault::AssignmentTargetWithDefault(target) => {
                Element { target: Target::Assigned(&target.binding), default: Some(&target.init) }
            }
            _ => Element::plain(Target::Assigned(target.to_assignment_target())),
        }
    }

    /// The name that an anonymous function takes if it is the default.
    fn name(&self) -> &'t str {
        match self.target {
            Target::Declared(BindingPattern::BindingIdentifier(id), _) => id.name.as_str(),
            Target::Assigned(AssignmentTarget::AssignmentTargetIdentifier(id)) => id.name.as_str(),
            Target::Shorthand(id) => id.name.as_str(),
            _ => "",
        }
    }
}

impl Emitter<'_> {
    pub fn bind_pattern(&mut self, pattern: &BindingPattern, src: Reg, binding: Binding) {
        self.with_temporaries(|this| this.destructure(Target::Declared(pattern, binding), src));
    }

    pub fn assign_target(&mut self, target: &AssignmentTarget, src: Reg) {
        self.with_temporaries(|this| this.destructure(Target::Assigned(target), src));
    }

    /// Replaces `value` by `default` if it is `undefined`.
    pub fn apply_default(&mut self, value: Reg, default: &Expression, name: &str) {
        let given = self.label();
        self.jump_if(Test::Undefined, false, value, given);
        self.named(value, default, name);
        self.bind(given);
    }

    fn destructure(&mut self, target: Target, src: Reg) {
        match target {
            Target::Shorthand(id) => self.assign_variable(&id.name, id.span, src),
            Target::Declared(pattern, binding) => {
                let rest = |rest| Target::Declared(rest, binding);
                match pattern {
                    BindingPattern::BindingIdentifier(id) => match self.own_variable(&id.name) {
                        Some(variable) if binding == Binding::Initialize => self.initialize(variable, src),
                        _ => self.assign_variable(&id.name, id.span, src),
                    },
                    BindingPattern::ArrayPattern(array) => {
                        let elements =
                            array.elements.iter().map(|element| Some(Element::declared(element.as_ref()?, binding)));
                        self.array_pattern(
                            array.span,
                            elements.collect(),
                            array.rest.as_ref().map(|it| rest(&it.argument)),
                            src,
                        );
                    }
                    BindingPattern::ObjectPattern(object) => {
                        let properties =
                            object.properties.iter().map(|it| (Some(&it.key), Element::declared(&it.value, binding)));
                        self.object_pattern(
                            object.span,
                            properties.collect(),
                            object.rest.as_ref().map(|it| rest(&it.argument)),
                            src,
                        );
                    }
                    BindingPattern::AssignmentPattern(_) => {
                        self.element(Element::declared(pattern, binding), |this, dst| this.copy(dst, src));
                    }
                }
            }
            Target::Assigned(AssignmentTarget::ArrayAssignmentTarget(array)) => {
                let elements = array.elements.iter().map(|element| element.as_ref().map(Element::assigned));
                self.array_pattern(
                    array.span,
                    elements.collect(),
                    array.rest.as_ref().map(|it| Target::Assigned(&it.target)),
                    src,
                );
            }
            Target::Assigned(AssignmentTarget::ObjectAssignmentTarget(object)) => {
                let properties = object.properties.iter().map(|property| match property {
                    AssignmentTargetProperty::AssignmentTargetPropertyIdentifier(it) => {
                        (None, Element { target: Target::Shorthand(&it.binding), default: it.init.as_ref() })
                    }
                    AssignmentTargetProperty::AssignmentTargetPropertyProperty(it) => {
                        (Some(&it.name), Element::assigned(&it.binding))
                    }
                });
                self.object_pattern(
                    object.span,
                    properties.collect(),
                    object.rest.as_ref().map(|it| Target::Assigned(&it.target)),
                    src,
                );
            }
            Target::Assigned(_) => self.element(Element::plain(target), |this, dst| this.copy(dst, src)),
        }
    }

    /// Evaluates the element's reference, then the value that `fetch` generates, then any default; and assigns.
    fn element(&mut self, element: Element, fetch: impl FnOnce(&mut Self, Reg)) {
        self.with_temporaries(|this| {
            let place = match element.target {
                Target::Assigned(target) => {
                    target.as_simple_assignment_target().map(|it| this.target_place(it, u32::MAX))
                }
                Target::Shorthand(id) => Some(this.name_place(&id.name, id.span)),
                Target::Declared(BindingPattern::BindingIdentifier(id), Binding::Assign) => {
                    Some(this.name_place(&id.name, id.span))
                }
                Target::Declared(..) => None,
            };
            let value = this.temporary();
            fetch(this, value);
            element.default.iter().for_each(|default| this.apply_default(value, default, element.name()));
            match place {
                Some(place) => this.write_place(place, value),
                None => this.destructure(element.target, value),
            }
        });
    }

    fn array_pattern(&mut self, span: Span, elements: Vec<Option<Element>>, rest: Option<Target>, src: Reg) {
        self.at(span);
        let state = self.open_iterator(src);
        // An iterator that has finished is not asked again or closed; an empty array takes its place.
        let finish = |this: &mut Self| {
            this.emit(Instruction::NewArray { dst: state, first: state, count: 0 });
            this.start_at(state, -1);
        };
        let next = |this: &mut Self, dst: Reg| {
            let (done, end) = (this.label(), this.label());
            this.next_or(dst, state, done);
            this.jump(end);
            this.bind(done);
            finish(this);
            this.load_oddball(dst, Oddball::Undefined);
            this.bind(end);
        };
        self.closing_iterator(state, |this| {
            for element in elements {
                match element {
                    Some(element) => this.element(element, next),
                    None => this.with_temporaries(|this| {
                        let skipped = this.temporary();
                        next(this, skipped);
                    }),
                }
            }
            if let Some(rest) = rest {
                this.element(Element::plain(rest), |this, dst| {
                    this.emit(Instruction::NewArray { dst, first: dst, count: 0 });
                    this.append_all(dst, state);
                    finish(this);
                });
            }
        });
        self.emit(Instruction::IteratorClose { state, quiet: false });
    }

    /// A property without a key is a shorthand.
    fn object_pattern(
        &mut self,
        span: Span,
        properties: Vec<(Option<&PropertyKey>, Element)>,
        rest: Option<Target>,
        src: Reg,
    ) {
        self.at(span);
        // Reading a plain name finds this out too, but anything else may run code first.
        let starts_plainly = |(key, element): &(Option<&PropertyKey>, Element)| {
            key.is_none_or(|key| !key.is_expression())
                && !matches!(element.target, Target::Assigned(target) if target.is_member_expression())
        };
        if !properties.first().is_some_and(starts_plainly) {
            let present = self.label();
            self.jump_if(Test::Nullish, false, src, present);
            self.throw_error(ErrorKind::Type, "Cannot destructure null or undefined");
            self.bind(present);
        }
        let excluded: Vec<Reg> = properties.iter().filter(|_| rest.is_some()).map(|_| self.temporary()).collect();
        for (position, (key, element)) in properties.into_iter().enumerate() {
            self.with_temporaries(|this| {
                let key = match key {
                    Some(key) => this.property_key(key),
                    None => Key::Name(this.string(element.name())),
                };
                if let Some(&saved) = excluded.get(position) {
                    let key = this.key_register(key);
                    this.copy(saved, key);
                }
                this.element(element, |this, dst| this.read_place(dst, Place::Property { object: src, key, span }));
            });
        }
        if let Some(rest) = rest {
            self.element(Element::plain(rest), |this, object| {
                this.new_object(object, object, Vec::new());
                let (count, excluded) = (excluded.len() as u16, excluded.first().copied().unwrap_or(object));
                this.emit(Instruction::CopyProperties { object, src, excluded, count });
            });
        }
    }
}
