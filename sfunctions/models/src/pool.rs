//! A buffer and a view of it are read and dropped on two threads. Whoever gets their block next
//! must not write while either reads.

macro_rules! scenario {
    () => {{
        let pool = Pool::new(&std::sync::Arc::default(), usize::MAX);
        let block: Block = pool.buffer(1).into_block();
        // Loom cannot see through a raw pointer, so this stands for the block's bytes.
        let bytes = std::rc::Rc::new(loom::cell::UnsafeCell::new(()));
        let read_and_reuse = |(block, references): (Block, u16)| {
            let (pool, bytes) = (pool.clone(), bytes.clone());
            loom::thread::spawn(move || {
                let place = block.data();
                bytes.with(|_| ());
                // SAFETY: the two threads' references add up to those of a new block.
                unsafe { std::mem::ManuallyDrop::new(block).release(references.into()) };
                let next: Block = pool.buffer(1).into_block();
                let is_reused = next.data() == place;
                if is_reused {
                    bytes.with_mut(|_| ());
                }
                (is_reused, next)
            })
        };
        // SAFETY: a new block has prepaid references, and the buffer keeps one fewer below.
        let view = unsafe { block.clone_prepaid() };
        let threads = [(view, 1), (block, stand_ins::buffer::PREPAID)].map(read_and_reuse);
        let [first, second] = threads.map(|thread| thread.join().unwrap());
        assert!(first.0 != second.0, "the block is freed exactly once");
    }};
}

copy!(pool::sound);
copy!(pool::unordered_drop fails with "Causality violation");
copy!(pool::no_fence fails with "Causality violation");

mod stand_ins {
    use std::any::Any;
    use std::cell::RefCell;
    use std::ptr::NonNull;
    pub use std::sync::Arc;

    pub use loom::sync::{Mutex, atomic};

    pub mod buffer {
        pub const PREPAID: u16 = 3;
    }

    /// Each copy of the pool has its own type of block.
    pub struct Buffer(Box<dyn Any>);

    impl Buffer {
        pub fn new(block: impl Any, _class: u8) -> Self {
            Self(Box::new(block))
        }

        pub fn into_block<B: Any>(self) -> B {
            *self.0.downcast().unwrap()
        }
    }

    #[derive(Default)]
    pub struct Arena(RefCell<Vec<Vec<u128>>>);

    impl Arena {
        pub fn carve(&self, size: usize) -> NonNull<u8> {
            let mut slab = Vec::<u128>::with_capacity(size / size_of::<u128>());
            let start = NonNull::new(slab.as_mut_ptr().cast()).unwrap();
            self.0.borrow_mut().push(slab);
            start
        }

        pub fn offset_of(&self, address: *const u8) -> u64 {
            address.addr() as u64
        }

        pub unsafe fn release(&self, _start: NonNull<u8>, _size: usize) {}
    }
}
