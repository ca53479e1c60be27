export interface LeaseRecord {
  /** Empty if it has been released. */
  holder: string;
  renewTime: string;
  /** Changed by a replica that has been asked to fetch, and cannot. */
  nudge: string;
}

/** Compare-and-swap on one record. Both reject if the store cannot be used. */
export interface LeaseStore {
  read(signal: AbortSignal): Promise<LeaseRecord | undefined>;
  /** False if the record has changed since it was last read or written. */
  write(record: LeaseRecord, seconds: number, signal: AbortSignal): Promise<boolean>;
}
