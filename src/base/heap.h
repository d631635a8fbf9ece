/* Tunes the process's allocator. For a program's main to decide, never a library. */
#pragma once

/*
 * Before work that fills large tables, and before any thread starts: serves them from huge pages
 * that are kept when freed. In a VM, page faults and TLB misses are a quarter of such work's time.
 */
void heap_expect_large_tables(unsigned threads);
