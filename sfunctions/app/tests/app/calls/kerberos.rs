use pass_app::fields::*;
use pass_app::{Detection, Protocol, detect_datagram, detect_stream};

use super::build::kerberos::*;
use super::build::record;
use super::{datagrams, events, numbers};
use crate::flow::{CLIENT, Flow, SERVER};

#[test]
fn kerberos_is_detected_on_any_port() {
    let is = |reversed| Detection::Is { protocol: Protocol::Krb5, reversed };
    assert_eq!(detect_datagram([1000, 2000], &error(6)), is(true));
    assert_eq!(detect_stream([1000, 2000], [&record(&as_request("a", "b")), b""]), is(false));
}

#[test]
fn names_come_in_their_parts_and_an_error_knows_its_request() {
    let mut flow = Flow::new(Protocol::Krb5);
    let [client, server] = flow
        .feed(CLIENT, record(&as_request("ann", "cifs/host")))
        .feed(SERVER, record(&error(25)))
        .close();
    client.messages[0].expect(Krb5ClientName, "ann");
    assert_eq!(client.messages[0].all(Krb5ServerName), ["cifs", "host"]);
    let error = [Krb5MessageType, Krb5ErrorCode, Krb5FailedRequest]
        .map(|field| numbers(&server.messages[0], field)[0]);
    assert_eq!(error, [30, 25, 10]);
}

#[test]
fn a_weak_cipher_for_the_client_and_a_cut_message_are_events() {
    let mut flow = datagrams(Protocol::Krb5);
    flow.feed(SERVER, as_reply("a", 23, 18))
        .feed(SERVER, as_reply("a", 18, 23))
        .feed(SERVER, &error(6)[..30]);
    let [_, server] = flow.close();
    assert_eq!(numbers(&server.messages[0], Krb5TicketEncryption), [23]);
    assert_eq!(events(&server), [Krb5WeakEncryption, Krb5MalformedData]);
}
