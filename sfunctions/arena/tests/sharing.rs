use std::io::Write;
use std::process::Command;
use std::sync::mpsc;
use std::thread;

use pass_arena::{Arena, Pool};

fn pool() -> Pool {
    Pool::new(&Arena::new(16 << 20).unwrap(), 1 << 20)
}

#[test]
fn another_process_finds_a_view_by_its_span() {
    let arena = Arena::new(1 << 20).unwrap();
    let pool = Pool::new(&arena, 0);
    let (_first, mut buffer) = (pool.buffer(100), pool.buffer(100));
    buffer.append(b"GET /secret HTTP/1.1");
    let span = buffer.view(4..11).span();
    let read = Command::new("dd")
        .args(["bs=1".into(), format!("skip={}", span.offset), format!("count={}", span.len)])
        .stdin(arena.open_read_only().unwrap())
        .output()
        .unwrap();
    assert_eq!(read.stdout, b"/secret");
    assert!(arena.open_read_only().unwrap().write_all(b"x").is_err());
}

#[test]
fn a_block_is_reused_only_after_its_last_view() {
    let pool = pool();
    let mut buffer = pool.buffer(1000);
    buffer.append(b"kept");
    let view = buffer.view(0..4);
    let span = view.span();
    drop(buffer);
    pool.buffer(1000).append(b"else");
    assert_eq!(&*view, b"kept");
    drop(view);
    assert_eq!(pool.buffer(1000).view(0..0).span().offset, span.offset);
}

#[test]
fn views_stay_whole_while_the_writer_appends_and_recycles() {
    let pool = pool();
    let (sender, receiver) = mpsc::sync_channel(64);
    let writer = thread::spawn(move || {
        for round in 0..2000_usize {
            let mut buffer = pool.buffer(100 << (round % 12));
            for piece in 0..4 {
                let byte = (round + piece) as u8;
                buffer.append(&[byte; 25]);
                sender.send((byte, buffer.view(piece * 25..buffer.len()))).unwrap();
            }
        }
    });
    assert_eq!(receiver.iter().filter(|(byte, view)| **view == [*byte; 25]).count(), 8000);
    writer.join().unwrap();
}
