// Rules on a frame from the wire. A tunnel takes two passes: the outer layer's flow is written only
// once the inner one has passed too.

// A frame without a key keeps its order among those between the same two addresses.
control HandOver(in layer_t layer, inout ruling_t ruling) {
    apply {
        ruling.unclassified = true;
        hash(ruling.lane, HashAlgorithm.crc16, 16w0, { layer.source ^ layer.destination }, 32w65536);
    }
}

// The outer layer of a tunnel has something for the host, and the metadata has room for one entry.
// With no host, the layer meets its `onFailure`, and `ruling.path` stays to say that it went unseen.
control SettleOuter(in device_t device, inout ruling_t ruling) {
    apply {
        if (device.has_host) {
            ruling.unclassified = true;
        } else if (ruling.path != 0 && ruling.entry.is_inline == 1 &&
                   !passes_unseen(ruling.entry)) {
            ruling.drop_reason = DROP_REASON_FUNCTION_DOWN;
            ruling.path = 0;
        } else if (ruling.audited) {
            CountAudited.apply(account_of(true, ruling.entry.fid), ruling.drop_reason);
        }
    }
}

// `layer` is the one that decided. With `goes_round`, there is no ruling yet.
control Judge(in headers_t headers, inout meta_t meta, in standard_metadata_t standard,
              in device_t device, out layer_t layer, inout ruling_t ruling, out bool goes_round) {
    apply {
        bool has_inner;
        bool is_unjudged;
        bool in_grace;
        Unwrap.apply(headers, meta, has_inner, is_unjudged);
        Grace.apply(device, in_grace);
        goes_round = false;
        // After a flip between the two passes it starts again, so it meets one epoch.
        bool is_inner = has_inner && meta.outer_epoch == device.epoch;
        if (is_inner) {
            layer = meta.inner;
            ruling.tenant = meta.outer_tenant;
            ruling.generation = meta.outer_generation;
            ruling.outer_unseen = meta.outer_unseen;
        } else {
            layer = meta.outer;
            meta.write.is_due = false;
        }

        if (is_unjudged) {
            HandOver.apply(layer, ruling);
        } else if (layer.content != Content.IP) {
            if ((layer.content == Content.LINK_CONTROL ? device.denies_link_control
                                                       : device.denies_other_frames) == 1) {
                ruling.drop_reason = DROP_REASON_NOT_IP;
            }
        } else {
            write_t write = { ... };
            bool is_outer = has_inner && !is_inner;
            JudgeLayer.apply(headers, meta, layer, is_inner, is_outer,
                             (standard.checksum_error & device.verifies_checksums) == 1,
                             (bit<1>)(meta.port == BMV2_OUTSIDE_PORT), in_grace,
                             meta.write.is_due ? meta.write.slot : NO_SLOT, device, ruling, write);
            if (is_outer && (ruling.path != 0 || ruling.audited)) {
                SettleOuter.apply(device, ruling);
            }
            bool is_refused = is_dropped(ruling.drop_reason, ruling.audited);
            if (ruling.unclassified) {
                return;
            }
            if (is_outer && !is_refused) {
                meta.outer_epoch = device.epoch;
                meta.outer_tenant = ruling.tenant;
                meta.outer_generation = ruling.generation;
                meta.outer_unseen = (bit<1>)(ruling.path != 0);
                meta.write = write;
                goes_round = true;
                return;
            }
            if (!is_refused) {
                Commit.apply(meta.write);
            }
            Commit.apply(write);
        }
    }
}
