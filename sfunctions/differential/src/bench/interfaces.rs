//! A target behind network interfaces.

use std::time::{Duration, Instant};

use pass_wire::{Offload, Options, Receiver, Sender, Sleeper};

use super::Result;
use super::device::{Arrived, Wire, Wires, count_on};

/// Nothing is meant to take this long.
const PATIENCE: Duration = Duration::from_secs(30);

pub struct Interfaces {
    ends: Vec<(Receiver, Sender)>,
    sleeper: Sleeper,
}

impl Interfaces {
    /// They lead to its inside, outside, function and trace ports.
    pub fn open(names: &[String]) -> Result<Self> {
        let options = Options { rings: 1, ..Options::default() };
        let open = |name: &String| pass_wire::open(name, &options).map_err(|it| it.to_string());
        let ends: Vec<_> = names.iter().map(open).collect::<Result<_>>()?;
        let rings: Vec<_> = ends.iter().map(|end| end.0.readiness()).collect();
        let sleeper = Sleeper::new(&rings).map_err(|it| it.to_string())?;
        Ok(Self { ends, sleeper })
    }
}

impl Wires for Interfaces {
    fn is_card(&self) -> bool {
        false
    }

    fn deadline(&self) -> u64 {
        86_400_000
    }

    fn send(&mut self, wire: Wire, bytes: &[u8]) -> Result<()> {
        let mut result = Ok(());
        self.ends[wire as usize].1.send([(bytes, Offload::default())].into_iter(), |_, error| {
            result = Err(format!("cannot send {} bytes to {wire:?}: {error}", bytes.len()));
        });
        result
    }

    fn gather(&mut self, wires: &[Wire], count: usize, arrived: &mut Arrived) -> Result<()> {
        let (started, before) = (Instant::now(), count_on(wires, arrived));
        loop {
            for ((receiver, _), queue) in self.ends.iter_mut().zip(&mut *arrived) {
                receiver.receive(usize::MAX, usize::MAX, |bytes, _| queue.push_back(bytes));
            }
            if count_on(wires, arrived) >= before + count || started.elapsed() > PATIENCE {
                return Ok(());
            }
            self.sleeper.sleep(Some(Duration::from_millis(10)));
        }
    }
}
