interface Tenant<Item> {
  name: string;
  size: number;
  oldest: Place<Item> | undefined;
  newest: Place<Item> | undefined;
}

/** An item's place in its tenant's line. Keep it to `touch` or `remove` the item. */
export interface Place<Item> {
  readonly item: Item;
  readonly tenant: Tenant<Item>;
  older: Place<Item> | undefined;
  newer: Place<Item> | undefined;
}

/** Chooses what to evict: the least recently used item of the tenant that has the most. Every step is O(1). */
export class FairLru<Item> {
  readonly #tenants = new Map<string, Tenant<Item>>();
  /** The tenants of each size, the least recently active first. */
  readonly #bySize = new Map<number, Set<Tenant<Item>>>();
  #largest = 0;
  #size = 0;

  get size(): number {
    return this.#size;
  }

  add(name: string, item: Item): Place<Item> {
    const tenant = this.#tenants.get(name) ?? { name, size: 0, oldest: undefined, newest: undefined };
    const place = { item, tenant, older: undefined, newer: undefined };
    this.#append(place);
    this.#resize(tenant, 1);
    return place;
  }

  /** Adds an item and, if there are then more than `capacity`, drops the next to go. */
  push(name: string, item: Item, capacity: number): void {
    const tenant = this.#tenants.get(name);
    if (this.#size >= capacity && tenant?.oldest && tenant.size === this.#largest) {
      // The usual case under load, in which no size changes.
      this.#unlink(tenant.oldest);
      this.#append({ item, tenant, older: undefined, newer: undefined });
      return;
    }
    this.add(name, item);
    const evicted = this.#size > capacity && this.next();
    if (evicted) this.remove(evicted);
  }

  touch(place: Place<Item>): void {
    this.#unlink(place);
    this.#append(place);
    const peers = this.#bySize.get(place.tenant.size);
    if (peers && peers.size > 1 && peers.delete(place.tenant)) peers.add(place.tenant);
  }

  remove(place: Place<Item>): void {
    this.#unlink(place);
    this.#resize(place.tenant, -1);
  }

  /** The next to go. */
  next(): Place<Item> | undefined {
    return this.#bySize.get(this.#largest)?.values().next().value?.oldest;
  }

  oldestOf(name: string): Place<Item> | undefined {
    return this.#tenants.get(name)?.oldest;
  }

  removeWhere(unwanted: (item: Item) => boolean): void {
    for (const { oldest } of [...this.#tenants.values()])
      for (let place = oldest; place; place = place.newer) if (unwanted(place.item)) this.remove(place);
  }

  *[Symbol.iterator](): Generator<Item> {
    for (const { oldest } of this.#tenants.values())
      for (let place = oldest; place; place = place.newer) yield place.item;
  }

  #append(place: Place<Item>): void {
    const { tenant } = place;
    place.older = tenant.newest;
    place.newer = undefined;
    if (tenant.newest) tenant.newest.newer = place;
    else tenant.oldest = place;
    tenant.newest = place;
  }

  #unlink({ tenant, older, newer }: Place<Item>): void {
    if (older) older.newer = newer;
    else tenant.oldest = newer;
    if (newer) newer.older = older;
    else tenant.newest = older;
  }

  #resize(tenant: Tenant<Item>, change: 1 | -1): void {
    const peers = this.#bySize.get(tenant.size);
    if (peers?.delete(tenant) && peers.size === 0) this.#bySize.delete(tenant.size);
    tenant.size += change;
    this.#size += change;
    if (tenant.size > this.#largest || !this.#bySize.has(this.#largest)) this.#largest = tenant.size;
    if (tenant.size === 0) return void this.#tenants.delete(tenant.name);
    this.#tenants.set(tenant.name, tenant);
    this.#bySize.set(tenant.size, (this.#bySize.get(tenant.size) ?? new Set()).add(tenant));
  }
}
