//! The transactions whose records wait for another message.

use std::collections::VecDeque;

use foldhash::HashMap;
use pass_counters::Holdings;
use pass_protocol::tables::TenantId;
use pass_track::{FlowId, Transaction};

use crate::eve::{Cadence, Exchange, Format};

/// Twice the streams that HTTP/2 servers commonly allow at once.
const MOST_IN_A_FLOW: usize = 256;
/// A tenant has to leave as many of them free as it holds.
const MOST_BYTES: usize = 256 << 20;

type Waiting = (&'static Format, Exchange);

#[derive(Default)]
pub(super) struct Transactions {
    /// Oldest first. No queue is empty.
    waiting: HashMap<FlowId, (TenantId, VecDeque<Waiting>)>,
    bytes: Holdings,
    /// How many were logged as they were, for lack of room.
    pub cut_short: u64,
}

impl Transactions {
    /// Takes a message that has ended, and hands what is then due to `write`.
    pub fn hear(
        &mut self,
        (flow, tenant): (FlowId, TenantId),
        format: &'static Format,
        message: &Transaction,
        mut write: impl FnMut(&'static Format, Exchange),
    ) {
        let Some(mut exchange) = self.take(flow, format, message).or_else(|| Exchange::of(message))
        else {
            return;
        };
        exchange.end_message(message);
        let is_due = match format.cadence {
            Cadence::Message => true,
            Cadence::Transaction => exchange.is_whole(),
            Cadence::Until(is_over) => is_over(&exchange),
        };
        if is_due {
            return write(format, exchange);
        }
        let &mut (tenant, ref mut queue) =
            self.waiting.entry(flow).or_insert((tenant, VecDeque::new()));
        self.bytes.add(tenant, exchange.memory());
        queue.push_back((format, exchange));
        let fits = |bytes: &Holdings| match tenant {
            0 => bytes.total() <= MOST_BYTES,
            _ => bytes.leaves_room(tenant, 0, MOST_BYTES),
        };
        while (queue.len() > MOST_IN_A_FLOW || !fits(&self.bytes))
            && let Some((format, oldest)) = queue.pop_front()
        {
            self.bytes.remove(tenant, oldest.memory());
            self.cut_short += 1;
            write(format, oldest);
        }
        if queue.is_empty() {
            self.waiting.remove(&flow);
        }
    }

    fn take(&mut self, flow: FlowId, format: &Format, message: &Transaction) -> Option<Exchange> {
        let &mut (tenant, ref mut queue) = self.waiting.get_mut(&flow)?;
        let is_its = |(known, exchange): &Waiting| {
            known.protocol == format.protocol && Some(exchange.id) == message.id
        };
        let (_, exchange) = queue.remove(queue.iter().position(is_its)?)?;
        if queue.is_empty() {
            self.waiting.remove(&flow);
        }
        self.bytes.remove(tenant, exchange.memory());
        Some(exchange)
    }

    /// What the flow has left unfinished.
    pub fn end(&mut self, flow: FlowId) -> VecDeque<Waiting> {
        let Some((tenant, left)) = self.waiting.remove(&flow) else { return VecDeque::new() };
        self.bytes.remove(tenant, left.iter().map(|(_, exchange)| exchange.memory()).sum());
        left
    }
}
