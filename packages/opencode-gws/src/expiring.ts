/** A map that forgets an entry after `lifeMs`, and its oldest entries beyond `capacity`. */
export class Expiring<Value> {
  private readonly entries = new Map<string, { value: Value; until: number }>()

  constructor(
    private readonly lifeMs: number,
    private readonly capacity = Number.POSITIVE_INFINITY,
  ) {}

  get(key: string): Value | undefined {
    const entry = this.entries.get(key)
    return entry && Date.now() <= entry.until ? entry.value : undefined
  }

  set(key: string, value: Value): void {
    this.entries.delete(key) // so that the map stays in order of age
    this.entries.set(key, { value, until: Date.now() + this.lifeMs })
    for (const [oldest, { until }] of this.entries) {
      if (Date.now() <= until && this.entries.size <= this.capacity) break
      this.entries.delete(oldest)
    }
  }
}
