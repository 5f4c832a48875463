//! The shares of a live device, from the inbox through the pipeline to their verdicts.
//!
//! Each is committed by itself, so a share that takes long holds up only those of its own index.

use std::sync::Arc;

use pass_decode::Time;
use pass_ids::Wish;
use pass_reorder::Class;
use pass_runtime::{Bank, Errand, Lane, Pipeline, Runtime, SHARES, Task, share_of};

use crate::cargo::{Cargo, Share};
use crate::traffic::Traffic;

/// The cost of what is gathered at once, by class. A mouse may have to wait for one such task.
const GATHERED: [usize; 2] = [64 << 10, 256 << 10];

/// Boxed, because shares move between tasks.
pub(crate) type Boxed = Box<Share>;

pub(crate) struct Shares {
    pub pipeline: Pipeline<Cargo>,
    /// In an order in which they may be committed.
    pub confirmed: Vec<Boxed>,
    /// By index.
    commit_order: Vec<Lane<(), Boxed>>,
    spare: Vec<Boxed>,
    /// By class, like the next.
    in_flight: [usize; 2],
    /// Few, so that frames wait in the inbox, where their order can still be chosen.
    most_in_flight: [usize; 2],
}

impl Shares {
    pub fn new(runtime: &Runtime) -> Self {
        let workers = runtime.config.workers;
        Self {
            pipeline: runtime.pipeline(),
            confirmed: Vec::new(),
            commit_order: (0..SHARES).map(|_| Lane::new(())).collect(),
            spare: Vec::new(),
            in_flight: [0; 2],
            most_in_flight: [SHARES * workers, workers + 1],
        }
    }

    pub fn is_idle(&self) -> bool {
        self.in_flight == [0; 2]
    }

    pub fn has_flows(&self) -> bool {
        (0..SHARES).any(|index| self.pipeline.has_flows(index))
    }

    pub fn has_room(&self, class: Class) -> bool {
        self.in_flight[class as usize] < self.most_in_flight[class as usize]
    }

    /// Deals the inbox's next parcels of a class into shares, which become the tasks of `worker`.
    pub fn gather(&mut self, traffic: &mut Traffic, class: Class, worker: usize, now: u64) {
        let (mut shares, mut open) = (Vec::<Boxed>::new(), [usize::MAX; SHARES]);
        traffic.gather(class, GATHERED[class as usize], now, |parcel| {
            let (index, bank) = (share_of(parcel.bound()), &parcel.frame.bank);
            // A share is one tenant's, so that its time is.
            let fits = |share: &Boxed| {
                std::ptr::eq(share.bank(), &**bank)
                    && share.cargo.parcels[0].frame.load.owner == parcel.frame.load.owner
            };
            if !shares.get(open[index]).is_some_and(fits) {
                open[index] = shares.len();
                shares.push(self.blank(index, Errand::Track, bank));
            }
            shares[open[index]].cargo.parcels.push(parcel);
        });
        shares.into_iter().for_each(|share| self.enter(share, class, worker));
    }

    /// A share without packets for every tracker that has flows.
    pub fn send_on_errand(&mut self, errand: Errand, bank: &Arc<Bank>, now: Time, worker: usize) {
        for index in 0..SHARES {
            if self.pipeline.has_flows(index) {
                let mut share = self.blank(index, errand, bank);
                share.work.now = now;
                self.enter(share, Class::Mouse, worker);
            }
        }
    }

    fn blank(&mut self, index: usize, errand: Errand, bank: &Arc<Bank>) -> Boxed {
        let mut share = self.spare.pop().unwrap_or_default();
        (share.index, share.errand, share.bank) = (index, errand, Some(bank.clone()));
        share
    }

    fn enter(&mut self, mut share: Boxed, class: Class, worker: usize) {
        share.is_urgent = class == Class::Mouse;
        self.in_flight[class as usize] += 1;
        self.commit_order[share.index].book(self.pipeline.enter(share, worker));
    }

    pub fn complete(&mut self, mut task: Task<Cargo>, worker: usize, nanoseconds: u64) {
        task.cargo().nanoseconds += nanoseconds;
        let Some(share) = self.pipeline.complete(task, worker) else { return };
        let lane = &mut self.commit_order[share.index];
        lane.arrive(share.turn, share);
        while let Some(((), share)) = lane.start() {
            self.confirmed.push(share);
            lane.give_back(());
        }
    }

    /// Takes back a committed share, and passes on its verdicts.
    pub fn retire(&mut self, mut share: Boxed, traffic: &mut Traffic) {
        let Cargo { parcels, judgements, wishes, nanoseconds } = &mut share.cargo;
        let (mut loads, nanoseconds) =
            (parcels.iter().map(|parcel| parcel.frame.load), std::mem::take(nanoseconds));
        if let Some(first) = loads.next() {
            let cost = loads.fold(first.cost.into(), |sum: u64, load| sum + u64::from(load.cost));
            traffic.paces.note(first.owner, cost, nanoseconds);
        }
        let mut announcers = Vec::new();
        for wish in wishes.drain(..) {
            match wish {
                Wish::Bypass(packet) => traffic.bypass(&parcels[packet.frame as usize]),
                Wish::Expect(packet, expected) => {
                    traffic.expect(&parcels[packet.frame as usize], expected);
                    announcers.push(packet.frame);
                }
            }
        }
        for (frame, (parcel, judgement)) in (0..).zip(parcels.drain(..).zip(judgements.drain(..))) {
            if announcers.contains(&frame) {
                traffic.postponed.push((parcel.receipt(), judgement));
            } else {
                traffic.judge(parcel.receipt(), judgement);
            }
            traffic.let_go(parcel.frame);
        }
        let class = if share.is_urgent { Class::Mouse } else { Class::Elephant };
        self.in_flight[class as usize] -= 1;
        self.spare.push(share);
    }
}
