//! Frames from several queues, back into the order of their lanes.

use fastrand::Rng;
use pass_reorder::Resequencer;

const PATIENCE: u64 = 50;

/// A lane and a sequence number.
type Frame = (u16, u32);

fn released(resequencer: &mut Resequencer<Frame>) -> Vec<Frame> {
    std::iter::from_fn(|| resequencer.release()).collect()
}

/// Gives it one frame a tick, and then waits until none is held.
fn play(resequencer: &mut Resequencer<Frame>, frames: &[Frame]) -> Vec<Frame> {
    for (now, &frame) in (PATIENCE..).zip(frames) {
        resequencer.push(frame.0, frame.1, frame, now);
        resequencer.give_up_until(now - PATIENCE);
        assert!(resequencer.waiting_since().is_none_or(|since| now - since < PATIENCE));
    }
    resequencer.give_up_until(u64::MAX);
    released(resequencer)
}

fn in_one_lane(resequencer: &mut Resequencer<Frame>, numbers: &[u32]) -> Vec<u32> {
    let frames: Vec<_> = numbers.iter().map(|&number| (0, number)).collect();
    play(resequencer, &frames).iter().map(|frame| frame.1).collect()
}

/// Four lanes, of which some wrap.
fn sent(chance: &mut Rng) -> Vec<Frame> {
    let mut next = [0, u32::MAX - chance.u32(..9), chance.u32(..), i32::MAX as u32 - 5];
    let mut frame = |lane: u16| {
        let next = &mut next[usize::from(lane)];
        (lane, std::mem::replace(next, next.wrapping_add(1)))
    };
    (0..400).map(|_| frame(chance.u16(..4))).collect()
}

fn delayed(frames: &[Frame], most: u64, chance: &mut Rng) -> Vec<Frame> {
    let mut timed: Vec<_> =
        (0..).zip(frames).map(|(at, &frame)| (at + chance.u64(..most), frame)).collect();
    timed.sort_by_key(|&(time, _)| time);
    timed.into_iter().map(|(_, frame)| frame).collect()
}

fn by_lane(mut frames: Vec<Frame>) -> Vec<Frame> {
    frames.sort_by_key(|frame| frame.0);
    frames
}

#[test]
fn shuffled_frames_go_on_in_order_and_lost_ones_are_counted() {
    for seed in 0..200 {
        let (chance, mut resequencer) = (&mut Rng::with_seed(seed), Resequencer::new(1000));
        let mut frames = sent(chance);
        frames.retain(|_| seed % 2 == 0 || chance.u8(..10) > 0);

        let out = play(&mut resequencer, &delayed(&frames, PATIENCE / 2, chance));

        let frames = by_lane(frames);
        let neighbours = frames.windows(2).filter(|pair| pair[0].0 == pair[1].0);
        let gaps: u32 = neighbours.map(|pair| pair[1].1.wrapping_sub(pair[0].1) - 1).sum();
        assert_eq!(by_lane(out), frames, "seed {seed}");
        assert_eq!((resequencer.lost, resequencer.restarts), (gaps.into(), 0), "seed {seed}");
    }
}

#[test]
fn whatever_comes_goes_on_once_and_the_lanes_find_their_order_again() {
    for seed in 0..200 {
        let (chance, mut resequencer) = (&mut Rng::with_seed(seed), Resequencer::new(1000));
        let mut frames = sent(chance);
        frames.extend_from_within(..chance.usize(..400));
        frames.extend((0..9).map(|_| (chance.u16(..4), chance.u32(..))));
        let mut frames = delayed(&frames, 9 * PATIENCE, chance);

        let mut out = play(&mut resequencer, &frames);
        out.sort_unstable();
        frames.sort_unstable();
        assert_eq!(out, frames, "seed {seed}");

        let after_reset: Vec<_> = (0..99).map(|number| (0, 1000 + number)).collect();
        let out = play(&mut resequencer, &delayed(&after_reset, PATIENCE / 2, chance));
        assert_eq!(out, after_reset, "seed {seed}");
    }
}

#[test]
fn a_frame_in_turn_does_not_wait_and_a_hole_holds_up_only_its_lane() {
    let mut resequencer = Resequencer::new(9);
    play(&mut resequencer, &[(0, 7), (1, 7)]);

    [(0, 9), (1, 8)].into_iter().for_each(|it| resequencer.push(it.0, it.1, it, 99));
    assert_eq!(released(&mut resequencer), [(1, 8)]);
    resequencer.push(0, 8, (0, 8), 99);
    assert_eq!(released(&mut resequencer), [(0, 8), (0, 9)]);
}

#[test]
fn a_reset_loses_no_frame_wherever_the_lane_was() {
    for before in [5, 1 << 19, 3 << 30] {
        let mut resequencer = Resequencer::new(9);
        in_one_lane(&mut resequencer, &[before]);
        assert_eq!(in_one_lane(&mut resequencer, &[2, 0, 1]), [0, 1, 2]);
        assert_eq!(resequencer.lost, 0);
    }
}

#[test]
fn a_repeat_goes_on_and_makes_no_gap() {
    let mut resequencer = Resequencer::new(9);
    assert_eq!(in_one_lane(&mut resequencer, &[1, 3, 3, 2, 4]), [1, 2, 3, 3, 4]);
    assert_eq!(in_one_lane(&mut resequencer, &[2]), [2]);
    assert_eq!(in_one_lane(&mut resequencer, &[2]), [2]);
    assert_eq!(in_one_lane(&mut resequencer, &[6, 5]), [5, 6]);
    assert_eq!((resequencer.lost, resequencer.restarts), (0, 2));
}

#[test]
fn with_too_many_held_the_oldest_waits_no_longer() {
    let mut resequencer = Resequencer::new(2);
    (0..3).for_each(|lane| resequencer.push(lane, 5, (lane, 5), 0));
    assert_eq!(released(&mut resequencer), [(0, 5)]);
}
