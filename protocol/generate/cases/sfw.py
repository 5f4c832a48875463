from dataclasses import replace

from ..case import IDS, LOOSE, SFW, TO_IDS, Case, case, entry
from ..frames import End, outbound

OPEN = "ESTABLISHED"
FAR = 5_000_000


def strict(it: Case) -> tuple[End, End]:
    it.tables(entry(1, SFW))
    return outbound()


def connected(it: Case) -> tuple[End, End]:
    client, server = strict(it)
    it.connects(client, server, 1)
    return client, server


def close(it: Case, client: End, server: End) -> None:
    it.passes(client.tcp("FA", 1, 1), 1, "HALF_CLOSED")
    it.passes(server.tcp("FA", 1, 2), 1, "CLOSING")
    it.passes(client.tcp("A", 2, 2), 1, "TIME_WAIT")


@case
def only_a_sound_syn_opens_a_connection(it: Case) -> None:
    client, _ = strict(it)
    for flags in ("A", "SA", "FA", "R", "RA", "", "F", "FPU", "SF", "SR"):
        it.drops(client.tcp(flags, 0, 1), "state", 1)
    syn = client.tcp("S", 0)
    it.drops(replace(syn, data=syn.data[:-1] + b"\x01"), "state", 1)
    it.passes(syn, 1, "SYN_SENT")


@case
def a_handshake_must_acknowledge_the_right_numbers(it: Case) -> None:
    client, server = strict(it)
    it.passes(client.tcp("S", 0), 1, "SYN_SENT")
    it.drops(client.tcp("A", 1, 1), "state", 1)
    it.drops(server.tcp("A", 1, 1, b"x"), "state", 1)
    it.drops(server.tcp("SA", 0, 0), "state", 1)
    it.drops(server.tcp("SA", 0, 2), "state", 1)
    it.passes(server.tcp("SA", 0, 1), 1, "SYN_RECEIVED")
    it.drops(client.tcp("A", 1, 0), "state", 1)
    it.drops(client.tcp("A", 1, 2), "state", 1)
    it.passes(client.tcp("A", 1, 1, b"data"), 1, OPEN)


@case
def each_step_of_a_handshake_may_be_repeated(it: Case) -> None:
    client, server = strict(it)
    syn, syn_ack, ack = client.tcp("S", 0), server.tcp("SA", 0, 1), client.tcp("A", 1, 1)
    for packet in (syn, syn):
        it.passes(packet, 1, "SYN_SENT")
    for packet in (server.tcp("SA", FAR, 1), syn, syn_ack, syn_ack):
        it.passes(packet, 1, "SYN_RECEIVED")
    for packet in (ack, syn_ack, syn, ack):
        it.passes(packet, 1, OPEN)


@case
def data_may_come_with_the_syn(it: Case) -> None:
    client, server = strict(it)
    it.passes(client.tcp("S", 0, data=b"request"), 1, "SYN_SENT")
    it.passes(server.tcp("SA", 0, 8), 1, "SYN_RECEIVED")
    it.passes(server.tcp("A", 1, 8, b"reply"), 1, "SYN_RECEIVED")
    it.passes(client.tcp("A", 8, 6), 1, OPEN)


@case
def both_ends_may_open_at_once(it: Case) -> None:
    it.tables(entry(1, SFW, opener="inside"))
    client, server = outbound()
    it.passes(client.tcp("S", 0), 1, "SYN_SENT")
    it.passes(server.tcp("S", 0), 1, "SYN_RECEIVED")
    it.passes(client.tcp("SA", 0, 1), 1, "SYN_RECEIVED")
    it.passes(server.tcp("SA", 0, 1), 1, OPEN)
    it.passes(client.tcp("A", 1, 1, b"data"), 1, OPEN)


@case
def a_half_closed_connection_goes_on_the_other_way(it: Case) -> None:
    client, server = connected(it)
    it.passes(client.tcp("FA", 1, 1), 1, "HALF_CLOSED")
    it.wait(599)
    it.passes(server.tcp("A", 1, 2, b"data"), 1, "HALF_CLOSED")
    it.passes(server.tcp("FA", 5, 2), 1, "CLOSING")
    it.wait(599)
    it.passes(server.tcp("A", 1, 2, b"data"), 1, "CLOSING")
    it.passes(client.tcp("A", 2, 6), 1, "TIME_WAIT")
    it.passes(server.tcp("FA", 5, 2), 1, "TIME_WAIT")
    it.wait(21)
    it.drops(server.tcp("FA", 5, 2), "state", 1)


@case
def both_ends_may_close_at_once(it: Case) -> None:
    client, server = connected(it)
    it.passes(client.tcp("FA", 1, 1), 1, "HALF_CLOSED")
    it.passes(server.tcp("FA", 1, 1), 1, "CLOSING")
    it.passes(client.tcp("A", 2, 2), 1, "CLOSING")
    it.passes(server.tcp("A", 2, 2), 1, "TIME_WAIT")


@case
def a_server_may_refuse_a_syn(it: Case) -> None:
    client, server = strict(it)
    it.passes(client.tcp("S", 0), 1, "SYN_SENT")
    it.drops(server.tcp("R", 0), "state", 1)
    it.drops(server.tcp("RA", 0, 2), "state", 1)
    it.passes(server.tcp("RA", 0, 1), 1, "RESET")
    it.connects(client, server, 1)


@case
def only_an_exact_reset_ends_a_connection(it: Case) -> None:
    client, server = connected(it)
    it.drops(server.tcp("R", FAR), "state", 1)
    it.passes(server.tcp("R", 1000), 1, OPEN)
    reset = server.tcp("R", 1)
    it.drops(replace(reset, data=reset.data[:-1] + b"\x01"), "state", 1)
    it.passes(server.tcp("A", 1, 1, b"data"), 1, OPEN)
    it.passes(server.tcp("R", 5), 1, "RESET")
    it.drops(server.tcp("A", 5, 1, b"more"), "state", 1)
    # The reset may have been lost, and this draws another.
    it.passes(client.tcp("A", 1, 5), 1, "RESET")
    it.passes(server.tcp("R", 5), 1, "RESET")
    it.wait(21)
    it.drops(client.tcp("A", 1, 5), "state", 1)


@case
def a_segment_must_start_within_the_window_and_acknowledge_what_was_sent(it: Case) -> None:
    client, _ = connected(it)
    it.drops(client.tcp("A", 65537, 1, b"x"), "state", 1)
    it.drops(client.tcp("A", -65537, 1, b"x"), "state", 1)
    it.drops(client.tcp("A", 1, 2), "state", 1)
    it.drops(client.tcp("A", 1, -65535), "state", 1)
    it.drops(client.tcp("P", 1, data=b"x"), "state", 1)
    it.passes(client.tcp("A", 65536, 1, b"x"), 1, OPEN)
    it.passes(client.tcp("A", -65536, -65534, b"x"), 1, OPEN)


@case
def windows_are_scaled_only_if_both_ends_offer_it(it: Case) -> None:
    it.tables(entry(1, SFW))
    for port, scale in ((1, 7), (2, None)):
        client, server = outbound(f"10.1.0.5:{port}")
        it.passes(client.tcp("S", 0, scale=7), 1, "SYN_SENT")
        it.passes(server.tcp("SA", 0, 1, scale=scale), 1, "SYN_RECEIVED")
        it.passes(client.tcp("A", 1, 1), 1, OPEN)
        if scale:
            it.passes(server.tcp("A", FAR, 1, b"x"), 1, OPEN)
        else:
            it.drops(server.tcp("A", FAR, 1, b"x"), "state", 1)


@case
def retransmissions_keep_alives_and_window_probes_fit(it: Case) -> None:
    client, server = connected(it)
    for packet in (
        client.tcp("A", 1, 1, b"data"),
        server.tcp("A", 1, 5, window=0),
        client.tcp("A", 1, 1, b"data"),
        client.tcp("A", 4, 1),
        client.tcp("A", 5, 1, b"x"),
        server.tcp("A", 0, 5, b"\0"),
    ):
        it.passes(packet, 1, OPEN)


@case
def a_silent_flow_is_forgotten(it: Case) -> None:
    client, server = strict(it)
    it.passes(client.tcp("S", 0), 1, "SYN_SENT")
    it.wait(61)
    it.drops(server.tcp("SA", 0, 1), "state", 1)
    it.connects(client, server, 1)
    it.wait(599)
    it.passes(client.tcp("A", 1, 1), 1, OPEN)
    it.wait(599)
    it.drops(client.tcp("A", FAR, 1), "state", 1)
    it.wait(2)
    it.drops(client.tcp("A", 1, 1), "state", 1)


@case
def an_answered_udp_flow_is_kept_longer(it: Case) -> None:
    it.tables(entry(1, SFW, opener="inside"))
    client, server = outbound()
    it.passes(client.udp(), 1)
    it.wait(31)
    it.drops(server.udp(), "no_entry")
    it.passes(client.udp(), 1)
    it.wait(29)
    it.passes(server.udp(), 1)
    it.wait(299)
    it.passes(server.udp(), 1)
    it.wait(301)
    it.drops(server.udp(), "no_entry")


@case
def ports_may_be_used_again_after_a_close_by_either_end(it: Case) -> None:
    client, server = connected(it)
    close(it, client, server)
    client, server = replace(server, is_server=False), replace(client, is_server=True)
    it.connects(client, server, 1)


@case
def a_syn_replaces_an_open_connection_only_once_it_is_accepted(it: Case) -> None:
    client, server = connected(it)
    it.passes(client.tcp("S", FAR), 1, "SYN_SENT")
    it.passes(server.tcp("A", 1, 1, b"data"), 1, OPEN)
    it.passes(server.tcp("RA", FAR, FAR + 1), 1, "RESET")
    it.passes(server.tcp("A", 5, 1, b"more"), 1, OPEN)
    it.passes(client.tcp("S", 2 * FAR), 1, "SYN_SENT")
    it.passes(server.tcp("SA", FAR, 2 * FAR + 1), 1, "SYN_RECEIVED")
    it.drops(client.tcp("A", 1, 9), "state", 1)
    it.passes(client.tcp("A", 2 * FAR + 1, FAR + 1), 1, OPEN)


@case
def a_server_may_answer_a_syn_from_an_older_connection(it: Case) -> None:
    client, server = strict(it)
    it.passes(client.tcp("S", 0), 1, "SYN_SENT")
    it.passes(server.tcp("A", FAR, FAR), 1, "SYN_SENT")
    it.passes(client.tcp("R", FAR), 1, "SYN_SENT")
    it.connects(client, server, 1)


@case
def loose_lets_one_direction_pass_alone(it: Case) -> None:
    it.tables(entry(1, LOOSE, IDS))
    client, _ = outbound()
    it.passes(client.tcp("S", 0), 1, "SYN_SENT", TO_IDS, resumed=False)
    it.passes(client.tcp("A", 1, 1), 1, OPEN, TO_IDS, resumed=True)
    it.passes(client.tcp("A", FAR, FAR, b"data"), 1, OPEN, TO_IDS, resumed=True)
    _, server = outbound("10.1.0.5:40001")
    it.passes(server.tcp("SA", 0, 1), 1, OPEN, TO_IDS, resumed=True)


@case
def connections_are_picked_up_in_the_grace_period(it: Case) -> None:
    it.grace = 60
    it.tables(entry(1, SFW, IDS, opener="inside"))
    client, server = outbound()
    it.passes(server.tcp("A", 1, 1, b"data"), 1, OPEN, TO_IDS, resumed=True)
    it.passes(client.tcp("A", 1, 5), 1, OPEN, TO_IDS, resumed=True)
    it.connects(*outbound("10.1.0.5:40001"), 1, TO_IDS, resumed=False)
    it.wait(61)
    it.passes(server.tcp("A", FAR, 1, b"data"), 1, OPEN, TO_IDS, resumed=True)
    it.passes(server.tcp("R", FAR + 4), 1, OPEN, TO_IDS)
    it.passes(server.tcp("R", 5), 1, "RESET", TO_IDS)
    it.drops(outbound("10.1.0.5:40002")[0].tcp("A", 1, 1), "state", 1)


@case
def connections_outlast_the_addition_of_sfw_and_ids(it: Case) -> None:
    it.tables(entry(1))
    seen, midstream = outbound(), outbound("10.1.0.5:40001")
    it.connects(*seen, 1)
    it.passes(midstream[0].tcp("A", 1, 1), 1, OPEN)
    it.tables(entry(2, SFW, IDS))
    for _, server in (seen, midstream):
        it.passes(server.tcp("A", 1, 1, b"data"), 2, OPEN, TO_IDS, resumed=True)
    it.drops(seen[1].tcp("A", FAR, 1, b"data"), "state", 2)
    it.connects(*outbound("10.1.0.5:40002"), 2, TO_IDS, resumed=False)


@case
def a_stray_packet_does_not_make_a_flow_resumed(it: Case) -> None:
    it.tables(entry(1, LOOSE, IDS))
    client, server = outbound()
    it.connects(client, server, 1, TO_IDS)
    it.passes(client.tcp("A", FAR, 1, b"data"), 1, OPEN, TO_IDS, resumed=False)
    it.tables(entry(1, IDS))
    it.passes(outbound("10.1.0.5:40001")[0].tcp("A", 1, 1), 1, OPEN, TO_IDS, resumed=False)


@case
def a_source_routed_syn_is_summed_with_the_end_of_its_route(it: Case) -> None:
    it.tables(entry(1, SFW))
    client, _ = outbound()
    route = bytes([1, 131, 7, 4, 198, 51, 100, 7])
    it.passes(replace(client.tcp("S", 0), destination="192.0.2.1", options=route), 1, "SYN_SENT")
