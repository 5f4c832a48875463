// The pre-processing stage of PASS for BMv2. protocol/target.md says what it does with a frame,
// wire.md what it says to its host, and bmv2.md what the agent writes to it.
//
//   port ▶ parse ▶ scopes ▶ flows ▶ classify ▶ pfw ▶ sfw ▶ hint ▶ admit ─┬─────▶ reorder ▶ port
//                                                                        └▶ host ─verdict─┘

#include <core.p4>
#include <v1model.p4>

#include "contract.p4"
#include "record.p4"
#include "headers.p4"
#include "types.p4"
#include "parse.p4"
#include "frame.p4"
#include "device.p4"
#include "counters.p4"

#include "tunnel.p4"
#include "keys.p4"
#include "scopes.p4"
#include "flows.p4"
#include "pinholes.p4"
#include "classify.p4"
#include "pfw.p4"
#include "tcp.p4"
#include "sfw.p4"
#include "hint.p4"
#include "chain.p4"
#include "layer.p4"
#include "judge.p4"

#include "lanes.p4"
#include "loops.p4"
#include "reorder.p4"
#include "admit.p4"
#include "verdicts.p4"
#include "claims.p4"
#include "route.p4"

control PassIngress(inout headers_t headers, inout meta_t meta, inout standard_metadata_t standard) {
    apply {
        if (standard.instance_type == INSTANCE_NEW) {
            meta.time = milliseconds(standard.ingress_global_timestamp);
        }
        device_t device = { ... };
        turn_t turn = { ... };
        route_t route = { ... };
        bool is_held = standard.instance_type == INSTANCE_RECIRCULATED;
        bool goes_round = false;
        bool has_skipped;
        Device.apply(meta.time, device);
        SkipHole.apply(meta, is_held, has_skipped);

        if (is_held) {
            Resume.apply(meta, device.now, turn);
        } else if (meta.port == BMV2_FUNCTION_PORT) {
            bool is_sound = false;
            if (headers.claim.isValid()) {
                is_sound = is_claim(headers.claim);
                if (is_sound) {
                    Yield.apply(headers.claim, headers.handover, device, meta);
                    route.to_host = true;
                }
            } else if (headers.batch.isValid()) {
                CheckBatch.apply(headers.batch, headers.verdict, meta, standard, is_sound);
                if (is_sound) {
                    host_until.write(0, meta.time + device.deadline);
                    // A heartbeat goes round for as long as it finds holes.
                    goes_round = has_skipped;
                    if (headers.verdict.isValid()) {
                        Obey.apply(headers.verdict, device, meta, turn, route);
                        meta.verdict_index = meta.verdict_index + 1;
                        goes_round = meta.verdict_index < headers.batch.count;
                    }
                }
            }
            if (!is_sound) {
                Count.apply(NO_ACCOUNT, OUTCOME_BAD_MESSAGE);
            }
        } else if (device.epoch != 0 && (meta.port == BMV2_INSIDE_PORT || meta.port == BMV2_OUTSIDE_PORT)) {
            layer_t layer;
            ruling_t ruling = { ... };
            Judge.apply(headers, meta, standard, device, layer, ruling, goes_round);
            if (!goes_round) {
                Admit.apply(layer, (bit<1>)(meta.port == BMV2_OUTSIDE_PORT), meta.time,
                            device, ruling, turn, route, headers.metadata);
            }
        }

        if (turn.has_place) {
            Release.apply(is_held, turn, meta, route);
        }
        if (goes_round) {
            resubmit_preserving_field_list(KEPT);
        } else {
            Route.apply(route, meta, standard);
        }
    }
}

control PassEgress(inout headers_t headers, inout meta_t meta, inout standard_metadata_t standard) {
    apply {
        if (standard.egress_port != BMV2_FUNCTION_PORT && standard.egress_port != BMV2_TRACE_PORT) {
            headers.metadata.setInvalid();
        } else if (standard.egress_port == BMV2_FUNCTION_PORT && headers.metadata.isValid()) {
            headers.metadata.its_action = ACTION_TO_CPU;
        }
        if (standard.egress_port >= BMV2_FIRST_LOOP) {
            Circle.apply(meta, standard);
        } else if (standard.instance_type == INSTANCE_INGRESS_CLONE) {
            GivePinhole.apply(meta.write, headers.claim, headers.handover);
            truncate(ANSWER_WITH_FLOW_SIZE);
        } else {
            sent.count((index_t)standard.egress_port);
            // Bytes after the end of a message are not part of its frame.
            if (meta.frame_length != 0) {
                truncate((bit<32>)meta.frame_length);
            }
        }
    }
}

V1Switch(Parse(), VerifyChecksums(), PassIngress(), PassEgress(), KeepChecksums(), Deparse()) main;
