//! Messages of DCERPC, SMB, Kerberos and NFS.

/// Numbers, each with its width.
fn little(numbers: &[(u64, usize)]) -> Vec<u8> {
    numbers.iter().flat_map(|&(number, width)| number.to_le_bytes()[..width].to_vec()).collect()
}

/// `len` zeros, but for these members at their offsets.
fn layout(len: usize, members: &[(usize, &[u8])]) -> Vec<u8> {
    let mut bytes = vec![0; len];
    members.iter().for_each(|&(at, member)| bytes[at..at + member.len()].copy_from_slice(member));
    bytes
}

fn short(number: usize) -> [u8; 2] {
    (number as u16).to_le_bytes()
}

pub fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// After a big-endian length of four bytes.
pub fn record(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_be_bytes(), bytes].concat()
}

pub mod dcerpc {
    use super::{layout, little, short};

    pub const FIRST: u8 = 1;
    pub const LAST: u8 = 2;

    /// On the wire, `000000NN-0201-0403-0506-0708090a0b0c`.
    fn uuid(interface: u8) -> [u8; 16] {
        [interface, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]
    }

    pub fn pdu(kind: u8, flags: u8, call: u8, body: &[u8]) -> Vec<u8> {
        let header =
            [(0, &[5, 0, kind, flags, 0x10][..]), (8, &short(16 + body.len())), (12, &[call])];
        [&layout(16, &header), body].concat()
    }

    /// Offers these contexts with their interfaces, all in version 3.1.
    pub fn bind(offers: &[(u8, u8)]) -> Vec<u8> {
        let item = |&(context, interface)| {
            layout(44, &[(0, &[context, 0, 1]), (4, &uuid(interface)), (20, &[3, 0, 1])])
        };
        pdu(
            11,
            3,
            1,
            &[layout(12, &[(8, &[offers.len() as u8])]), offers.iter().flat_map(item).collect()]
                .concat(),
        )
    }

    pub fn bind_ack(results: &[u8]) -> Vec<u8> {
        let start = layout(20, &[(8, b"\x04\x00135\0"), (16, &[results.len() as u8])]);
        pdu(
            12,
            3,
            1,
            &[start, results.iter().flat_map(|&result| layout(24, &[(0, &[result])])).collect()]
                .concat(),
        )
    }

    pub fn fragment(flags: u8, call: u8, (context, opnum): (u8, u8), stub: &[u8]) -> Vec<u8> {
        pdu(0, flags, call, &[&[0, 0, 0, 0, context, 0, opnum, 0], stub].concat())
    }

    pub fn request(opnum: u8, stub: &[u8]) -> Vec<u8> {
        fragment(FIRST | LAST, 2, (0, opnum), stub)
    }

    pub fn big_endian_request(opnum: u8, stub: &[u8]) -> Vec<u8> {
        [&layout(24, &[(0, &[5, 0, 0, 3]), (9, &[24 + stub.len() as u8]), (23, &[opnum])]), stub]
            .concat()
    }

    pub fn response(stub: &[u8]) -> Vec<u8> {
        pdu(2, 3, 2, &[&[0; 8], stub].concat())
    }

    /// Fragment `number` of a request for opnum 4.
    pub fn datagram(interface: u8, number: u64, is_last: bool, stub: &[u8]) -> Vec<u8> {
        let sizes = little(&[(stub.len() as u64, 2), (number, 2)]);
        let start = [4, 0, if is_last { 6 } else { 4 }, 0, 0x10];
        [&layout(80, &[(0, &start), (24, &uuid(interface)), (68, &[4]), (74, &sizes)]), stub]
            .concat()
    }
}

pub fn ntlm_login(domain: &str, user: &str) -> Vec<u8> {
    let (domain, user) = (utf16(domain), utf16(user));
    let place = |name: &[u8], at: usize| little(&[(name.len() as u64, 4), (at as u64, 4)]);
    let names = [place(&domain, 64), place(&user, 64 + domain.len())].concat();
    [layout(64, &[(0, b"NTLMSSP\0\x03"), (28, &names), (60, &[1])]), domain, user].concat()
}

/// Each message's id is its command's code, unless it is a read.
pub mod smb2 {
    use super::{layout, record, short, utf16};

    /// As a file's id: that of the command before.
    pub const RELATED: u8 = 0xff;

    fn command(code: u8, flags: u8, id: u8, body: &[u8]) -> Vec<u8> {
        record(
            &[&layout(64, &[(0, b"\xfeSMB"), (12, &[code]), (16, &[flags]), (24, &[id])]), body]
                .concat(),
        )
    }

    fn on_file(code: u8, file: u8, body: &[u8]) -> Vec<u8> {
        command(code, if file == RELATED { 4 } else { 0 }, code, body)
    }

    /// One record of several.
    pub fn compound(records: &[Vec<u8>]) -> Vec<u8> {
        let mut all = Vec::new();
        for (place, record) in records.iter().enumerate() {
            let mut command = record[4..].to_vec();
            if place + 1 < records.len() {
                let len = command.len().next_multiple_of(8);
                command.resize(len, 0);
                command[20..22].copy_from_slice(&short(len));
            }
            all.extend(command);
        }
        record(&all)
    }

    pub fn login(blob: &[u8]) -> Vec<u8> {
        command(1, 0, 1, &[&layout(24, &[(12, &[88]), (14, &short(blob.len()))]), blob].concat())
    }

    pub fn connect(path: &str) -> Vec<u8> {
        command(
            3,
            0,
            3,
            &[layout(8, &[(4, &[72]), (6, &short(utf16(path).len()))]), utf16(path)].concat(),
        )
    }

    pub fn connected(kind: u8) -> Vec<u8> {
        command(3, 1, 3, &layout(16, &[(2, &[kind])]))
    }

    pub fn create(name: &str) -> Vec<u8> {
        command(
            5,
            0,
            5,
            &[layout(56, &[(44, &[120]), (46, &short(utf16(name).len()))]), utf16(name)].concat(),
        )
    }

    pub fn created(file: u8, size: u8) -> Vec<u8> {
        command(5, 1, 5, &layout(88, &[(48, &[size]), (64, &[file; 16])]))
    }

    pub fn close(file: u8) -> Vec<u8> {
        on_file(6, file, &layout(24, &[(8, &[file; 16])]))
    }

    pub fn closed() -> Vec<u8> {
        command(6, 1, 6, &[0; 60])
    }

    pub fn write(file: u8, offset: u64, data: &[u8]) -> Vec<u8> {
        let len = (data.len() as u32).to_le_bytes();
        let fixed =
            layout(48, &[(2, &[112]), (4, &len), (8, &offset.to_le_bytes()), (16, &[file; 16])]);
        on_file(9, file, &[&fixed, data].concat())
    }

    pub fn written() -> Vec<u8> {
        command(9, 1, 9, &[0; 16])
    }

    /// Its id is its offset.
    pub fn read(file: u8, offset: u8) -> Vec<u8> {
        command(8, 0, offset, &layout(49, &[(8, &[offset]), (16, &[file; 16])]))
    }

    pub fn data(offset: u8, data: &[u8]) -> Vec<u8> {
        command(8, 1, offset, &[&layout(16, &[(2, &[80]), (4, &short(data.len()))]), data].concat())
    }

    pub fn transceive(file: u8, data: &[u8]) -> Vec<u8> {
        let members = [
            (4, &[0x17, 0xc0, 0x11][..]),
            (8, &[file; 16]),
            (24, &[120]),
            (28, &short(data.len())),
        ];
        on_file(11, file, &[&layout(56, &members), data].concat())
    }
}

/// Strings are not Unicode.
pub mod smb1 {
    use super::{layout, record, short};

    fn block(words: &[u8], bytes: &[u8]) -> Vec<u8> {
        [&[words.len() as u8 / 2], words, &short(bytes.len()), bytes].concat()
    }

    fn message(code: u8, is_reply: bool, blocks: &[u8]) -> Vec<u8> {
        let header = layout(32, &[(0, b"\xffSMB"), (4, &[code]), (9, &[u8::from(is_reply) << 7])]);
        record(&[&header, blocks].concat())
    }

    pub fn connect(path: &str) -> Vec<u8> {
        message(
            0x75,
            false,
            &block(&[0xff, 0, 0, 0, 0, 0, 1, 0], format!("\0{path}\0?????\0").as_bytes()),
        )
    }

    /// For a block that starts at `at`.
    fn write_block(at: usize, file: u8, offset: u8, data: &[u8]) -> Vec<u8> {
        let place = [short(data.len()), short(at + 27)].concat();
        block(&layout(24, &[(0, &[0xff]), (4, &[file]), (6, &[offset]), (20, &place)]), data)
    }

    pub fn write(file: u8, offset: u8, data: &[u8]) -> Vec<u8> {
        message(0x2f, false, &write_block(32, file, offset, data))
    }

    pub fn create_and_write(name: &str, data: &[u8]) -> Vec<u8> {
        let next = 32 + 51 + name.len() + 1;
        let create =
            block(&layout(48, &[(0, &[0x2f]), (2, &short(next))]), format!("{name}\0").as_bytes());
        message(0xa2, false, &[create, write_block(next, 0, 0, data)].concat())
    }

    pub fn created(file: u8) -> Vec<u8> {
        message(0xa2, true, &block(&layout(68, &[(0, &[0xff]), (5, &[file])]), &[]))
    }

    pub fn read(file: u8) -> Vec<u8> {
        message(0x2e, false, &block(&layout(20, &[(0, &[0xff]), (4, &[file])]), &[]))
    }

    pub fn data(data: &[u8]) -> Vec<u8> {
        message(
            0x2e,
            true,
            &block(&layout(24, &[(0, &[0xff]), (10, &short(data.len())), (12, &[59])]), data),
        )
    }

    pub fn close(file: u8) -> Vec<u8> {
        message(4, false, &block(&[file, 0, 0, 0, 0, 0], &[]))
    }

    pub fn transact(file: u8, data: &[u8]) -> Vec<u8> {
        let words =
            layout(32, &[(22, &short(data.len())), (24, &[67]), (26, &[2, 0, 0x26, 0, file])]);
        message(0x25, false, &block(&words, data))
    }

    pub fn transact_more(data: &[u8]) -> Vec<u8> {
        message(0x26, false, &block(&layout(16, &[(10, &short(data.len())), (12, &[51])]), data))
    }

    /// A logoff that is followed by itself.
    pub fn endless_chain() -> Vec<u8> {
        message(0x74, false, &block(&[0x74, 0, 32, 0], &[]))
    }
}

pub mod kerberos {
    fn der(tag: u8, contents: &[u8]) -> Vec<u8> {
        let len = contents.len() as u8;
        [&[tag][..], if len < 128 { &[] } else { &[0x81] }, &[len], contents].concat()
    }

    fn sequence(members: &[(u8, Vec<u8>)]) -> Vec<u8> {
        der(
            0x30,
            &members.iter().flat_map(|(tag, member)| der(0xa0 | tag, member)).collect::<Vec<_>>(),
        )
    }

    fn integer(number: u8) -> Vec<u8> {
        der(2, &[number])
    }

    fn name(name: &str) -> Vec<u8> {
        let parts: Vec<_> = name.split('/').flat_map(|part| der(0x1b, part.as_bytes())).collect();
        sequence(&[(0, integer(1)), (1, der(0x30, &parts))])
    }

    fn realm() -> Vec<u8> {
        der(0x1b, b"EXAMPLE")
    }

    fn time() -> Vec<u8> {
        der(0x18, b"20300101000000Z")
    }

    pub fn as_request(client: &str, server: &str) -> Vec<u8> {
        let options = der(3, &[0; 5]);
        let body = [
            (0, options),
            (1, name(client)),
            (2, realm()),
            (3, name(server)),
            (5, time()),
            (7, integer(1)),
            (8, der(0x30, &integer(18))),
        ];
        der(0x6a, &sequence(&[(1, integer(5)), (2, integer(10)), (4, sequence(&body))]))
    }

    pub fn as_reply(server: &str, ticket_encryption: u8, encryption: u8) -> Vec<u8> {
        let sealed = |kind| sequence(&[(0, integer(kind)), (2, der(4, b"secret"))]);
        let ticket = der(
            0x61,
            &sequence(&[
                (0, integer(5)),
                (1, realm()),
                (2, name(server)),
                (3, sealed(ticket_encryption)),
            ]),
        );
        let members = [
            (0, integer(5)),
            (1, integer(11)),
            (3, realm()),
            (4, name("ann")),
            (5, ticket),
            (6, sealed(encryption)),
        ];
        der(0x6b, &sequence(&members))
    }

    pub fn error(code: u8) -> Vec<u8> {
        let members = [
            (0, integer(5)),
            (1, integer(30)),
            (4, time()),
            (5, integer(0)),
            (6, integer(code)),
            (9, realm()),
            (10, name("krbtgt")),
        ];
        der(0x7e, &sequence(&members))
    }
}

/// Each call's xid is its procedure.
pub mod nfs {
    pub fn words(words: &[u32]) -> Vec<u8> {
        words.iter().flat_map(|word| word.to_be_bytes()).collect()
    }

    pub fn opaque(bytes: &[u8]) -> Vec<u8> {
        [&super::record(bytes), &[0; 3][..bytes.len().wrapping_neg() % 4]].concat()
    }

    /// As a TCP record, in fragments of `size` bytes.
    pub fn marked(message: &[u8], size: usize) -> Vec<u8> {
        let mut fragments: Vec<_> = message.chunks(size).map(super::record).collect();
        fragments.last_mut().unwrap()[0] |= 0x80;
        fragments.concat()
    }

    pub fn call(version: u32, procedure: u32, arguments: &[Vec<u8>]) -> Vec<u8> {
        let credentials = opaque(&[words(&[0]), opaque(b"desk"), words(&[1000, 100, 0])].concat());
        [
            words(&[procedure, 0, 2, 100_003, version, procedure, 1]),
            credentials,
            words(&[0, 0]),
            arguments.concat(),
        ]
        .concat()
    }

    pub fn reply(procedure: u32, results: &[Vec<u8>]) -> Vec<u8> {
        [words(&[procedure, 1, 0, 0, 0, 0, 0]), results.concat()].concat()
    }

    pub fn lookup(name: &str) -> [Vec<u8>; 2] {
        [call(3, 3, &[opaque(b"root"), opaque(name.as_bytes())]), reply(3, &[opaque(b"file")])]
    }

    pub fn write(offset: u32, data: &[u8]) -> Vec<u8> {
        call(3, 7, &[opaque(b"file"), words(&[0, offset, 0, 0]), opaque(data)])
    }

    pub fn commit() -> Vec<u8> {
        call(3, 21, &[opaque(b"file"), words(&[0; 3])])
    }

    pub fn read(offset: u32, data: &[u8], at_end: bool) -> [Vec<u8>; 2] {
        [
            call(3, 6, &[opaque(b"file"), words(&[0, offset, 99])]),
            reply(6, &[words(&[0, 0, at_end.into()]), opaque(data)]),
        ]
    }

    pub fn compound(operations: &[Vec<u8>]) -> Vec<u8> {
        call(4, 1, &[opaque(b""), words(&[1, operations.len() as u32]), operations.concat()])
    }

    /// PUTROOTFH, OPEN, two WRITEs and CLOSE.
    pub fn upload(name: &str, data: [&[u8]; 2]) -> Vec<u8> {
        let open = [
            words(&[18, 0, 0, 0, 0, 0]),
            opaque(b"owner"),
            words(&[1, 0, 0, 0, 0]),
            opaque(name.as_bytes()),
        ];
        let write = |offset, data| [words(&[38, 0, 0, 0, 0, 0, offset, 0]), opaque(data)].concat();
        let writes = [write(0, data[0]), write(data[0].len() as u32, data[1])];
        compound(
            &[&[words(&[24]), open.concat()][..], &writes, &[words(&[4, 0, 0, 0, 0, 0])]].concat(),
        )
    }

    /// PUTROOTFH, LOOKUP and READ.
    pub fn download(name: &str, data: &[u8]) -> [Vec<u8>; 2] {
        let lookup = [words(&[15]), opaque(name.as_bytes())].concat();
        let results = [opaque(b""), words(&[3, 24, 0, 15, 0, 25, 0, 1]), opaque(data)];
        [compound(&[words(&[24]), lookup, words(&[25, 0, 0, 0, 0, 0, 0, 99])]), reply(1, &results)]
    }
}
