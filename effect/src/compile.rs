//! Turns `layers` into a program. Parents come first, since a child's scales must hold what it
//! inherits.

use sparkcast_protocol::{
    Child, InitKind, Layer, Lineage, Module, Program, ProgramError, SIMULATION, Trait, UpdateKind,
};

use crate::Assets;
use crate::children::ChildDraft;
use crate::json::{FieldError, Node, Result};
use crate::layer::{self, LayerDraft};
use crate::modules::Draft;
use crate::numbers::Range;
use crate::scales::{Extent, MAX_DISTANCE, Scales, factor};

const MAX_LAYERS: usize = 32;
/// The most points, segments and keys in a program, which every viewer is sent.
const MAX_BULK: usize = 1 << 15;
/// The most bits of position, out of 30, that a layer gives up to share a template's scales. With
/// fewer left it would move in visible jerks.
const MAX_BITS_LOST: u32 = 14;

/// No layer's scales are finer than those in `finest`, unless those are far too coarse for it.
pub(crate) fn program(
    layers: &Node,
    assets: &Assets,
    finest: &[Scales],
) -> Result<(Program, Vec<Lineage>)> {
    let nodes = layers.list(1..=MAX_LAYERS)?;
    let names = layer::names(&nodes)?;
    let drafts = layer::read_all(&nodes, &names, assets)?;
    let order = parents_first(&drafts, &names)?;
    let (scales, radii) = (pick_scales(&drafts, &order, finest)?, radii(&drafts, &order));
    let encode = |(index, name): (usize, _)| {
        let radius = radii[index].map(|it| scales[index].share_of_reach(it));
        Layer { radius, ..encode(&drafts[index], name, scales[index], &scales) }
    };
    let encoded = names.into_iter().enumerate().map(encode).collect();
    let program =
        Program { simulation: SIMULATION, layers: encoded, values: Vec::new(), origin: None };
    let lineages = program.lineages().map_err(|error| locate(&error, &drafts))?;
    lineages.iter().try_for_each(|lineage| check_space(lineage, &drafts))?;
    match program.bulk() {
        ..=MAX_BULK => Ok((program, lineages)),
        bulk => Err(layers.error(format!(
            "its places, segments and keys take {bulk} rows, and an effect may have {MAX_BULK}"
        ))),
    }
}

/// Children are in the space of their first ancestor.
fn check_space(lineage: &Lineage, drafts: &[LayerDraft]) -> Result<()> {
    let (root, last) = (&drafts[lineage.root], &drafts[lineage.layer()]);
    let is_local = root.is_local.unwrap_or(false);
    if root.timing.emit.is_some() && last.is_local.is_some_and(|own| own != is_local) {
        let place = format!("{}/space", last.node.pointer());
        return Err(FieldError::new(place, "a child is in the same space as its parent"));
    }
    if let Some((place, _)) = last.found.tether.as_ref().filter(|_| !lineage.links.is_empty()) {
        return Err(FieldError::new(
            place,
            "a child starts at its parent, and not on a line to the target",
        ));
    }
    if let Some(level) = last.found.level.as_ref().filter(|_| is_local) {
        let why = "a local layer moves with its emitter, so it cannot use the scene's solids, forces or wind";
        return Err(FieldError::new(&level.pointer, why));
    }
    match last.found.needs_world.first() {
        Some(place) if is_local => {
            Err(FieldError::new(place, "this cannot be used in local space"))
        }
        _ => Ok(()),
    }
}

/// The layers' indices with each parent before its children.
fn parents_first(drafts: &[LayerDraft], names: &[String]) -> Result<Vec<usize>> {
    fn visit(
        path: &mut Vec<usize>,
        done: &mut Vec<usize>,
        drafts: &[LayerDraft],
        names: &[String],
    ) -> Result<()> {
        let index = path[path.len() - 1];
        if done.contains(&index) {
            return Ok(());
        }
        for child in &drafts[index].timing.children {
            let repeated = path.iter().position(|&ancestor| ancestor == child.layer);
            path.push(child.layer);
            if let Some(start) = repeated {
                let cycle: Vec<_> = path[start..].iter().map(|&it| names[it].as_str()).collect();
                let message = format!("child layers form a cycle: {}", cycle.join(" → "));
                return Err(FieldError::new(format!("{}/layer", child.node.pointer()), message));
            }
            visit(path, done, drafts, names)?;
            path.pop();
        }
        done.push(index);
        Ok(())
    }
    let mut done = Vec::new();
    (0..drafts.len()).try_for_each(|root| visit(&mut vec![root], &mut done, drafts, names))?;
    done.reverse();
    Ok(done)
}

/// How far and how fast each layer's particles go, with what their ancestors hand down. `with_flings`
/// also counts the speed that a particle gets when a bounce throws it out of an orbit.
fn extents(drafts: &[LayerDraft], order: &[usize], with_flings: bool) -> Vec<Extent> {
    let mut extents = vec![Extent::default(); drafts.len()];
    for &index in order {
        let draft = &drafts[index];
        let mut bounds = draft.found.bounds;
        bounds.distance += extents[index].distance;
        bounds.speed += extents[index].speed;
        bounds.bounces &= with_flings;
        let extent = bounds.over_life(draft.timing.longest_life);
        extents[index] = extent;
        for child in &draft.timing.children {
            let inherited = &mut extents[child.layer];
            inherited.distance = inherited.distance.max(extent.distance);
            inherited.speed =
                inherited.speed.max(extent.speed * child.inherit_velocity.magnitude());
        }
    }
    extents
}

/// How far each layer's particles get, unless they or their ancestors can be drawn or pushed
/// any distance.
fn radii(drafts: &[LayerDraft], order: &[usize]) -> Vec<Option<f64>> {
    let mut radii = Vec::from_iter(extents(drafts, order, true).iter().map(|it| Some(it.distance)));
    for &index in order {
        let LayerDraft { found, timing, .. } = &drafts[index];
        radii[index].take_if(|_| found.bounds.attraction > 0.0 || found.collides);
        if radii[index].is_none() {
            timing.children.iter().for_each(|child| radii[child.layer] = None);
        }
    }
    radii
}

fn pick_scales(drafts: &[LayerDraft], order: &[usize], finest: &[Scales]) -> Result<Vec<Scales>> {
    // The bound on flings is so loose that it is no reason to refuse a layer. They get the room that there is.
    let [plain, flung] = [false, true].map(|with_flings| extents(drafts, order, with_flings));
    let is_child =
        |index| drafts.iter().flat_map(|it| &it.timing.children).any(|it| it.layer == index);
    let mut scales = finest.to_vec();
    scales.resize(drafts.len(), Scales::FINEST);
    for &index in order {
        let draft = &drafts[index];
        if plain[index].distance.max(plain[index].speed) > MAX_DISTANCE {
            return Err(draft.node.error(format!(
                "its particles could travel more than {MAX_DISTANCE} units; \
                 shorten \"life\", or lower its speeds and accelerations"
            )));
        }
        let Extent { distance, speed } = flung[index];
        let extent =
            Extent { distance: distance.min(MAX_DISTANCE), speed: speed.min(MAX_DISTANCE) };
        let (shared, alone) = (scales[index].fitting(extent), Scales::FINEST.fitting(extent));
        let is_too_coarse = finest
            .get(index)
            .is_some_and(|it| it.position_bits + MAX_BITS_LOST < alone.position_bits);
        let own = if is_too_coarse && !is_child(index) { alone } else { shared };
        scales[index] = own;
        for child in &draft.timing.children {
            // Handing down then only ever shifts right.
            let finest = &mut scales[child.layer];
            finest.position_bits = finest.position_bits.min(own.position_bits);
            if child.inherit_velocity.magnitude() > 0.0 {
                finest.velocity_bits = finest.velocity_bits.min(own.velocity_bits);
            }
        }
    }
    Ok(scales)
}

fn encode(draft: &LayerDraft, name: String, own: Scales, all: &[Scales]) -> Layer {
    let child = |child: &ChildDraft| {
        let bits_gained = all[child.layer].velocity_bits as i32 - own.velocity_bits as i32;
        let share = child.inherit_velocity.times(libm::ldexp(1.0, bits_gained));
        let ChildDraft { layer, when, count, inherit_color, is_aligned, .. } = *child;
        Child {
            layer,
            when,
            count,
            inherit_velocity: factor(share).rounded(),
            inherit_color,
            is_aligned,
        }
    };
    let init = |module: &Draft<InitKind>| {
        let mut module = module.encode(own);
        // A later module may have given the layer its places.
        let places = [draft.found.places as i32, 0, 0, 0];
        module.rows.extend((module.kind == InitKind::Tether).then_some(places));
        module
    };
    let update = |module: &Draft<UpdateKind>| {
        let mut module = module.encode(own);
        if module.kind.is(Trait::InLevel) {
            module.rows[2][0] =
                own.speed(Range::exactly(draft.found.bounds.level_speed)).rounded()[0];
        }
        module
    };
    Layer {
        name,
        emit: draft.timing.emit.clone(),
        life: draft.timing.life,
        position_bits: own.position_bits,
        velocity_bits: own.velocity_bits,
        radius: None,
        init: draft.init.iter().map(init).collect(),
        update: Module::arranged(draft.update.iter().map(update).collect()),
        children: draft.timing.children.iter().map(child).collect(),
        is_local: draft.is_local.unwrap_or(false),
        places: draft.found.places,
        events: draft.events.clone(),
        report_group: draft.report_group,
        look: draft.look.clone(),
    }
}

/// Points at the child that went too far, or else at the layer.
fn locate(error: &ProgramError, drafts: &[LayerDraft]) -> FieldError {
    let place = match error {
        ProgramError::Simulation(_) => &drafts[0].node,
        ProgramError::Layer(index) => &drafts[*index].node,
        ProgramError::TooDeep(lineage)
        | ProgramError::TooWide(lineage)
        | ProgramError::TooBranched(lineage) => match lineage.links.split_last() {
            Some((last, earlier)) => {
                let parent = earlier.last().map_or(lineage.root, |link| link.child.layer);
                &drafts[parent].timing.children[last.trigger as usize].node
            }
            None => &drafts[lineage.root].node,
        },
    };
    place.error(error.to_string())
}
