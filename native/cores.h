/* Which cores this process is scanning on. Outside Linux, these do nothing. */
#ifndef VETOCACHE_CORES_H
#define VETOCACHE_CORES_H

/* Notes the core that the calling thread is scanning on, until `release_core`. */
void hold_core(void);
void release_core(void);

/* The same, but a thread that shares its core with another scan first moves to a vacant one, if it may use any. */
void hold_vacant_core(void);

#endif
