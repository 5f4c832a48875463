#include "policy/box.h"

#include <stdlib.h>
#include <sys/param.h>

// The root is 1, and the children of n are 2n and 2n + 1.
struct Branch {
    Box hull;
    size_t mark; // zero while it is empty
};

// A box is a point with two coordinates on each axis.
typedef struct {
    const Box *boxes;
    unsigned side;
} Cut;

static Point coordinate(const Cut *cut, size_t item) {
    Range range = cut->boxes[item].on[cut->side / 2];
    return cut->side % 2 ? range.last : range.first;
}

static int by_coordinate(const void *a, const void *b, void *cut) {
    Point left = coordinate(cut, *(const size_t *)a), right = coordinate(cut, *(const size_t *)b);
    return (left > right) - (left < right);
}

static bool parts(const Cut *cut, const size_t *items, size_t count) {
    for (size_t i = 1; i < count; i++)
        if (coordinate(cut, items[i]) != coordinate(cut, items[0]))
            return true;
    return false;
}

// Lays `count` items out under a branch with `room` leaves, as a k-d tree: each level is cut along
// the next coordinate in which its items differ.
static void arrange(Cut cut, size_t *items, size_t count, size_t room) {
    if (count < 3)
        return;
    for (unsigned tried = 0; tried < 2 * AXES && !parts(&cut, items, count); tried++)
        cut.side = (cut.side + 1) % (2 * AXES);
    qsort_r(items, count, sizeof *items, by_coordinate, &cut);
    cut.side = (cut.side + 1) % (2 * AXES);
    size_t left = MIN(count, room / 2);
    arrange(cut, items, left, room / 2);
    arrange(cut, items + left, count - left, room / 2);
}

BoxIndex box_index_new(const Box *boxes, size_t count) {
    BoxIndex index = {.leaves = 1};
    while (index.leaves < count)
        index.leaves *= 2;
    index.branches = allocate(2 * index.leaves, sizeof *index.branches);
    index.leaf_of = allocate(count, sizeof(size_t));
    index.item_of = allocate(count, sizeof(size_t));
    for (size_t i = 0; i < count; i++)
        index.item_of[i] = i;
    arrange((Cut){boxes, 0}, index.item_of, count, index.leaves);
    for (size_t i = 0; i < count; i++)
        index.leaf_of[index.item_of[i]] = index.leaves + i;
    return index;
}

void box_index_free(BoxIndex *index) {
    free(index->branches);
    free(index->leaf_of);
    free(index->item_of);
}

void box_index_add(BoxIndex *index, size_t item, const Box *box, size_t mark) {
    for (size_t at = index->leaf_of[item]; at; at /= 2) {
        struct Branch *branch = &index->branches[at];
        if (!branch->mark)
            branch->hull = *box;
        branch->mark = MAX(branch->mark, mark);
        for (Axis axis = 0; axis < AXES; axis++) {
            Range *hull = &branch->hull.on[axis];
            *hull =
                (Range){MIN(hull->first, box->on[axis].first), MAX(hull->last, box->on[axis].last)};
        }
    }
}

static bool meets(const Box *hull, const Box *box, bool whole) {
    for (Axis axis = 0; axis < AXES; axis++)
        if (!(whole ? range_contains(hull->on[axis], box->on[axis])
                    : range_overlaps(hull->on[axis], box->on[axis])))
            return false;
    return true;
}

// Returns the better of `best` and the best leaf below `at`. Branch 0 is always empty.
static size_t search(BoxIndex *index, size_t at, const Box *box, bool whole, size_t best) {
    const struct Branch *branches = index->branches;
    index->steps++;
    if (branches[at].mark <= branches[best].mark || !meets(&branches[at].hull, box, whole))
        return best;
    if (at >= index->leaves)
        return at;
    size_t higher = 2 * at + (branches[2 * at + 1].mark > branches[2 * at].mark);
    return search(index, higher ^ 1, box, whole, search(index, higher, box, whole, best));
}

long box_index_find(BoxIndex *index, const Box *box, bool whole) {
    size_t leaf = search(index, 1, box, whole, 0);
    return leaf ? (long)index->item_of[leaf - index->leaves] : NO_BOX;
}
