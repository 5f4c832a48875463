//! A message goes through a ring that is too small for it, so that each end has to wait for the other.
//! It must arrive whole, no byte may be touched by both at once, and no end may sleep for ever.

macro_rules! scenario {
    () => {{
        use pass_ring::message::Request;

        let shared = Descriptors::create(8).unwrap();
        let (mut sender, bell) = shared.open(End::Host, 0).unwrap();
        let (_, mut receiver) = shared.open(End::Function, 64).unwrap();
        let message = Request::EndFlow(0x0102_0304_0506_0708);
        sender.push(&message);
        let host = loom::thread::spawn(move || {
            while !sender.flush().unwrap() {
                bell.wait(std::io::stdin(), None).unwrap();
            }
        });
        let received = loop {
            match receiver.receive::<Request>().unwrap() {
                Some(received) => break received,
                None => _ = receiver.wait(std::io::stdin(), None).unwrap(),
            }
        };
        assert_eq!(received, message);
        host.join().unwrap();
    }};
}

copy!(ring::sound);
copy!(ring::unordered_bytes fails with "Causality violation");
copy!(ring::late_flag fails with "deadlock");
copy!(ring::no_second_look fails with "deadlock");

mod stand_ins {
    pub use std::sync::Arc;

    pub use pass_ring::violation;

    pub mod codec {
        pub use pass_ring::Message;

        pub fn split_message<M: Message>(
            bytes: &[u8],
            _: usize,
        ) -> std::io::Result<Option<(M, usize)>> {
            let mut body = bytes.get(size_of::<u32>()..).unwrap_or_default();
            Ok(M::take(&mut body).map(|message| (message, bytes.len() - body.len())))
        }
    }

    /// Loom takes a `SeqCst` access for a weaker one, but knows such fences. So these put one where a
    /// processor does: after a store.
    pub mod atomic {
        pub use loom::sync::atomic::Ordering;

        #[derive(Default)]
        pub struct AtomicU64(loom::sync::atomic::AtomicU64);

        fn fence(order: Ordering) {
            if order == Ordering::SeqCst {
                loom::sync::atomic::fence(order);
            }
        }

        impl AtomicU64 {
            pub fn load(&self, order: Ordering) -> u64 {
                self.0.load(order)
            }

            pub fn store(&self, value: u64, order: Ordering) {
                self.0.store(value, order);
                fence(order);
            }

            pub fn swap(&self, value: u64, order: Ordering) -> u64 {
                let old = self.0.swap(value, order);
                fence(order);
                old
            }
        }
    }

    pub mod memory {
        use std::cell::RefCell;
        use std::io;
        use std::os::fd::OwnedFd;
        use std::rc::Rc;

        use loom::cell::Cell;
        use rustix::event::{EventfdFlags, eventfd};

        use super::atomic::AtomicU64;

        const CONTROL: usize = 4096;
        const CACHE_LINE: usize = 64;

        #[derive(Clone)]
        pub struct Shared(Rc<([AtomicU64; 8], Vec<Cell<u8>>)>);

        // Loom's threads take turns on one real thread.
        thread_local!(static LATEST: RefCell<Option<Shared>> = const { RefCell::new(None) });

        impl Shared {
            pub fn create(size: usize) -> io::Result<OwnedFd> {
                let bytes = (CONTROL..size).map(|_| Cell::new(0)).collect();
                LATEST.set(Some(Self(Rc::new((Default::default(), bytes)))));
                super::event::reset();
                Ok(eventfd(0, EventfdFlags::CLOEXEC)?)
            }

            pub fn map(_: &OwnedFd) -> io::Result<Self> {
                Ok(LATEST.with_borrow(Option::clone).unwrap())
            }

            pub fn size(&self) -> usize {
                CONTROL + self.0.1.len()
            }

            pub fn word(&self, offset: usize) -> &AtomicU64 {
                &self.0.0[offset / CACHE_LINE]
            }

            pub fn write(&self, offset: usize, bytes: &[u8]) {
                self.0.1[offset - CONTROL..].iter().zip(bytes).for_each(|(to, &byte)| to.set(byte));
            }

            pub fn read(&self, offset: usize, length: usize, to: &mut Vec<u8>) {
                to.extend(self.0.1[offset - CONTROL..][..length].iter().map(Cell::get));
            }
        }
    }

    /// The bells are real, but a thread that waits for one sleeps in loom.
    pub mod event {
        use std::cell::RefCell;
        use std::rc::Rc;

        use loom::sync::{Condvar, Mutex};
        pub use rustix::event::{EventfdFlags, PollFd, PollFlags, Timespec, eventfd};

        type Kernel = Rc<(Mutex<()>, Condvar)>;

        thread_local!(static KERNEL: RefCell<Option<Kernel>> = const { RefCell::new(None) });

        pub fn reset() {
            KERNEL.set(Some(Rc::default()));
        }

        pub fn kernel() -> Kernel {
            KERNEL.with_borrow(Option::clone).unwrap()
        }

        /// Only the first, the bell, is watched.
        pub fn poll(
            watched: &mut [PollFd],
            timeout: Option<&Timespec>,
        ) -> rustix::io::Result<usize> {
            let kernel = kernel();
            let mut inside = kernel.0.lock().unwrap();
            loop {
                let ready = rustix::event::poll(&mut watched[..1], Some(&Timespec::default()))?;
                if ready > 0 || timeout.is_some() {
                    return Ok(ready);
                }
                inside = kernel.1.wait(inside).unwrap();
            }
        }
    }

    pub mod io {
        use std::os::fd::OwnedFd;

        pub use rustix::io::{Errno, Result};

        use super::event::kernel;

        pub fn read(bell: &OwnedFd, bytes: &mut [u8; 8]) -> Result<usize> {
            let kernel = kernel();
            let _inside = kernel.0.lock().unwrap();
            rustix::io::read(bell, bytes)
        }

        pub fn write(bell: &OwnedFd, bytes: &[u8]) -> Result<usize> {
            let kernel = kernel();
            let _inside = kernel.0.lock().unwrap();
            kernel.1.notify_all();
            rustix::io::write(bell, bytes)
        }
    }
}
