/*
 * Tunes the allocator of the whole process, and so of every thread. That is for a program to
 * decide: libtacho never calls these.
 */
#pragma once

/*
 * Before work that fills growing tables: keeps freed memory for the next one, since giving it back
 * costs a TLB flush on every thread and new page faults. Huge pages are no cure: a VM's host takes
 * back the free ones, and touching them again made reports a third slower.
 */
void heap_expect_large_tables(void);

/* For work that goes on for long: returns the free pages that a busy moment has left behind. */
void heap_give_back(void);
