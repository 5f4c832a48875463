//! Credits and the fair queue: who gets in, and who is served.

use pass_protocol::Owner;
use pass_reorder::{Claim, Class, Credits, FairQueue, Load, Paces};

const CAP: usize = 8 << 20;

fn load(tenant: u16, weight: u32, lane: u64) -> Load {
    Load { owner: Owner { tenant, generation: 1 }, weight, lane, cost: 2000 }
}

fn offer(credits: &mut Credits, load: Load, claim: Claim) -> bool {
    credits.take(&load, credits.class_of(load.lane), claim)
}

fn fill(credits: &mut Credits, load: impl Fn(u64) -> Load) -> usize {
    (0..).take_while(|&n| offer(credits, load(n), Claim::Inspection)).count()
}

fn turn<T>(queue: &mut FairQueue<T>, budget: usize) -> Vec<T> {
    let mut served = Vec::new();
    if let Some(class) = queue.next_class() {
        queue.pop(class, budget, |item, cost| {
            served.push(item);
            cost
        });
    }
    served
}

#[test]
fn an_elephant_leaves_credits_for_mice_for_passage_and_for_other_tenants() {
    let mut credits = Credits::new(CAP);
    let taken = fill(&mut credits, |_| load(1, 1, 0));
    assert_eq!((taken, credits.class_of(0)), (CAP / 8 / 2000 + 1, Class::Elephant));
    assert!(offer(&mut credits, load(1, 1, 0), Claim::Passage));
    assert!(fill(&mut credits, |n| load(1, 1, 1 + n)) > 500);
    assert!(fill(&mut credits, |_| load(2, 1, u64::MAX)) >= taken / 2);
    assert!(credits.used() <= CAP);
}

#[test]
fn a_backlog_of_one_claim_costs_the_others_nothing() {
    let claims = [Claim::Inspection, Claim::Mirror, Claim::Passage];
    let room = |credits: &mut Credits, claim| {
        (0..).take_while(|_| offer(credits, load(1, 1, 0), claim)).count()
    };
    for claim in claims {
        let mut credits = Credits::new(CAP);
        for other in claims.into_iter().filter(|&other| other != claim) {
            for (tenant, flood) in (1..100).zip((1..).map(|n: u64| n << 32)) {
                let mice = (flood..).map(|lane| load(tenant, 1, lane));
                mice.take_while(|&mouse| offer(&mut credits, mouse, other)).for_each(drop);
            }
        }
        assert_eq!(room(&mut credits, claim), room(&mut Credits::new(CAP), claim), "{claim:?}");
        assert!(credits.used() <= CAP);
    }
}

#[test]
fn an_elephant_that_never_slows_down_leaves_room_for_the_next_and_all_of_them_for_mice() {
    let mut credits = Credits::new(CAP);
    let first = fill(&mut credits, |_| load(1, 1, 1));
    assert!(fill(&mut credits, |_| load(1, 1, 2)) >= first / 2);
    for lane in 3..6 {
        fill(&mut credits, |_| load(1, 1, lane));
    }
    assert!(fill(&mut credits, |n| load(1, 1, 100 + n)) >= first / 6);
}

#[test]
fn credits_that_are_given_back_restore_the_whole_share() {
    let mut credits = Credits::new(CAP);
    let alone = fill(&mut credits, |_| load(1, 1, 1));
    let beside = fill(&mut credits, |_| load(2, 3, 2));
    assert_eq!(beside, alone * 3 / 4 + 1);
    (0..alone).for_each(|_| credits.give_back(&load(1, 1, 1), Claim::Inspection));
    assert_eq!(credits.class_of(1), Class::Mouse);
    assert_eq!(beside + fill(&mut credits, |_| load(2, 3, 2)), alone);
}

#[test]
fn a_mouse_goes_before_the_elephants_of_any_tenant() {
    let mut queue = FairQueue::default();
    (0..1000).for_each(|_| queue.push(&load(1, 1, 1), Class::Elephant, "elephant"));
    turn(&mut queue, 64 << 10);
    queue.push(&load(1, 1, 2), Class::Mouse, "own mouse");
    queue.push(&load(2, 1, 3), Class::Mouse, "other mouse");
    assert_eq!(turn(&mut queue, 64 << 10), ["other mouse", "own mouse"]);
}

#[test]
fn tenants_are_served_by_weight_however_many_flows_of_whatever_class_they_have() {
    let mut queue = FairQueue::default();
    for n in 0..20_000 {
        queue.push(&load(1, 1, 100 + n), Class::Mouse, 0);
        queue.push(&load(2, 1, 0), Class::Elephant, 1);
        queue.push(&load(3, 2, 1 + n % 50), Class::Elephant, 2);
    }
    let mut served = [0_u32; 3];
    (0..500).flat_map(|_| turn(&mut queue, 64 << 10)).for_each(|tenant| served[tenant] += 1);
    let unit = served.iter().sum::<u32>() / 4;
    for (served, weight) in served.into_iter().zip([1, 1, 2]) {
        assert!(served.abs_diff(unit * weight) < unit / 20, "{served} for weight {weight}");
    }
}

#[test]
fn a_tenant_whose_packets_are_dear_gets_short_turns_and_no_more_time() {
    let nanoseconds = |load: &Load| [8_000, 800_000][usize::from(load.owner.tenant)];
    let (mut queue, mut paces, mut time) = (FairQueue::default(), Paces::default(), [0_u64; 2]);
    for load in [load(0, 1, 0), load(1, 1, 1)] {
        (0..100_000).for_each(|_| queue.push(&load, Class::Elephant, load));
        paces.note(load.owner, load.cost.into(), nanoseconds(&load));
    }
    for _ in 0..400 {
        let before = time.iter().sum::<u64>();
        queue.pop(Class::Elephant, 256 << 10, |load, _| {
            time[usize::from(load.owner.tenant)] += nanoseconds(&load);
            paces.price(&load)
        });
        assert!(time.iter().sum::<u64>() - before < 2_000_000);
    }
    assert!(time[0].abs_diff(time[1]) < time[0] / 50, "{time:?}");
}

#[test]
fn a_lane_whose_backlog_is_taken_keeps_its_first_item() {
    let mut queue = FairQueue::default();
    (1..=3).for_each(|n| queue.push(&load(1, 1, 7), Class::Elephant, n));
    assert_eq!((queue.take_backlog(7), queue.take_backlog(8)), (vec![2, 3], vec![]));
    assert_eq!((turn(&mut queue, 1 << 20), queue.cost()), (vec![1], 0));
}

#[test]
fn an_idle_tenant_saves_up_no_turns() {
    let mut queue = FairQueue::default();
    (0..5000).for_each(|_| queue.push(&load(1, 1, 1), Class::Elephant, 1));
    (0..100).for_each(|_| _ = turn(&mut queue, 20_000));
    (0..5000).for_each(|_| queue.push(&load(2, 1, 2), Class::Elephant, 2));
    let turns: Vec<_> = (0..6).map(|_| turn(&mut queue, 20_000)[0]).collect();
    assert_eq!(turns, [2, 1, 2, 1, 2, 1]);
}

#[test]
fn every_item_comes_out_once_and_each_lane_in_order() {
    for seed in 0..100 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut queue, mut sent, mut left) =
            (FairQueue::default(), vec![vec![]; 8], vec![vec![]; 8]);
        for now in 0..600 {
            let (lane, class) =
                (random.usize(..8), [Class::Mouse, Class::Elephant][random.usize(..2)]);
            queue.push(&load(random.u16(..3), random.u32(1..5), lane as u64), class, (lane, now));
            sent[lane].push(now);
            let mut leave = |(lane, at): (usize, i32)| left[lane].push(at);
            match random.u8(..12) {
                0 | 1 => queue.pop(class, random.usize(..9000), |item, cost| {
                    leave(item);
                    cost * random.usize(..3)
                }),
                2 => queue.shed(|&(_, at)| at < now - 30, leave),
                3 => queue.tidy(),
                _ => {}
            }
        }
        while !queue.is_empty() {
            turn(&mut queue, 5000).into_iter().for_each(|(lane, at)| left[lane].push(at));
        }
        assert_eq!((left, queue.cost(), queue.next_class()), (sent, 0, None), "seed {seed}");
    }
}
