// A register holds only a number. RECORD makes a struct from a list of fields, with the control that
// unpacks it from such a number, first field highest. PACKER makes the control that packs it.

#define RECORD_MEMBER(name, width) bit<width> name;
#define RECORD_WIDTH(name, width) + width
#define RECORD_PACK(name, width) ++ it.name
// BMv2 shifts by at most 255.
#define RECORD_UNPACK(name, width)                                                                 \
    below = below - width;                                                                         \
    it.name = (bit<width>)(bits >> (bit<8>)(below / 2) >> (bit<8>)(below - below / 2));

// The fields of `it` as one number.
#define PACKED(FIELDS) (1w0 FIELDS(RECORD_PACK))

#define PACKER(name, Name, FIELDS)                                                                 \
    control Pack##Name(in name##_t it, out name##_bits bits) {                                     \
        apply { bits = (name##_bits)PACKED(FIELDS); }                                              \
    }

#define RECORD(name, Name, FIELDS)                                                                 \
    struct name##_t { FIELDS(RECORD_MEMBER) }                                                      \
    typedef bit<(0 FIELDS(RECORD_WIDTH))> name##_bits;                                             \
    control Unpack##Name(in name##_bits bits, out name##_t it) {                                   \
        apply {                                                                                    \
            bit<16> below = 0 FIELDS(RECORD_WIDTH);                                                \
            FIELDS(RECORD_UNPACK)                                                                  \
        }                                                                                          \
    }
