//! A capture as a script, under random tables that are made of its own addresses and ports.

use std::net::IpAddr;
use std::path::Path;

use fastrand::Rng;
use pass_capture::{MIN_BUFFER, Reader};
use pass_decode::{Decoder, LINKTYPE_ETHERNET, SECOND};
use pass_protocol::Port;
use pass_soft::Config;

use crate::random::{World, flow_verdict, tables};
use crate::{Script, Step, arrival};

/// What an interface with an MTU of 1,508 takes.
const LENGTHS: std::ops::RangeInclusive<usize> = 24..=1522;
const FRAMES_PER_TABLES: usize = 400;

/// Each with its second.
type Frames = Vec<(u64, Vec<u8>)>;

/// Also says how many could not be put on a wire.
fn read(path: &Path, most: usize) -> Result<(Frames, usize), pass_capture::Error> {
    let (mut reader, mut buffer) = (Reader::open(path)?, vec![0; MIN_BUFFER]);
    let (mut frames, mut left_out, mut records) = (Vec::new(), 0, Vec::new());
    while frames.len() < most {
        records.clear();
        reader.fill(&mut buffer, &mut records)?;
        if records.is_empty() {
            break;
        }
        for record in &records {
            let bytes = &buffer[record.at as usize..][..record.len as usize];
            if record.link == LINKTYPE_ETHERNET && LENGTHS.contains(&bytes.len()) {
                frames.push((record.time / SECOND, bytes.to_vec()));
            } else {
                left_out += 1;
            }
        }
    }
    frames.truncate(most);
    Ok((frames, left_out))
}

/// The inside end is the private address, or else the lower one.
fn rank(address: IpAddr) -> (bool, IpAddr) {
    (!matches!(address, IpAddr::V4(it) if it.is_private()), address)
}

fn port_of(bytes: &[u8], decoder: &mut Decoder, world: &mut World) -> Port {
    let mut packets = Vec::new();
    decoder.decode(bytes, &arrival(Port::Inside, bytes, 0).frame, &mut Vec::new(), &mut packets);
    let Some(packet) = packets.first() else { return Port::Inside };
    let ends = [0, 1].map(|end| packet.tuple.address(end));
    let inside = usize::from(rank(ends[0]) > rank(ends[1]));
    world.inside.push(ends[inside]);
    world.outside.push(ends[1 - inside]);
    world.ports.extend(packet.tuple.ports.iter().min());
    world.vlans.extend(Some(packet.segment.vlans[0]).filter(|&it| it != 0));
    [Port::Inside, Port::Outside][inside]
}

/// Of its first `most` frames. Also says how many it has left out.
pub fn script(path: &Path, most: usize, seed: u64) -> Result<(Script, usize), pass_capture::Error> {
    let (frames, left_out) = read(path, most)?;
    let (rng, mut world) = (&mut Rng::with_seed(seed), World::default());
    let decoder = &mut Decoder::new(Default::default());
    let ports: Vec<_> = frames.iter().map(|it| port_of(&it.1, decoder, &mut world)).collect();

    let (mut steps, mut now) = (Vec::new(), frames.first().map_or(0, |it| it.0));
    for (number, ((second, bytes), port)) in frames.into_iter().zip(ports).enumerate() {
        if number % FRAMES_PER_TABLES == 0 {
            steps.push(Step::Tables(tables(rng, &world, false)));
        }
        if second > now {
            steps.push(Step::Wait((second - std::mem::replace(&mut now, second)) * 1000));
        }
        if rng.u32(..500) == 0 {
            flow_verdict(rng, Step::frame(port, bytes), &mut steps);
        } else {
            steps.push(Step::frame(port, bytes));
        }
    }
    let config = Config { live: true, ..Config::default() };
    Ok((
        Script {
            name: path.display().to_string(),
            config,
            is_plain: false,
            is_lenient: false,
            steps,
        },
        left_out,
    ))
}
