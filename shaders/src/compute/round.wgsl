// What a round of `advance` has to do for one slot. The wrapper declares `dispatch`.

// The last tick that needs no stepping in this round.
fn resumes_after(page: Page, slot: u32, who: Occupant) -> i32 {
    // Without a fate, the ancestors of a particle that is yet to be born are left until then.
    let first = select(who.particle.born, who.root.born, IS_FATED);
    let is_settled = slot < page.settled && first <= dispatch.settled_tick;
    return select(dispatch.after, max(dispatch.after, dispatch.settled_tick), is_settled);
}

fn is_stepped(who: Occupant, after: i32) -> bool {
    let first = select(who.particle.born, who.root.born, IS_FATED);
    let may_live = first <= 0 && who.particle.life != 0u && who.particle.born + i32(who.particle.life) > 0;
    return may_live && max(after + 1, who.root.born) <= dispatch.until;
}
