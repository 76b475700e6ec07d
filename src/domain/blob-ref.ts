/** The hash of a body kept beside the log. The type parameter says what its JSON holds. */
export type BlobRef<_Content = string> = string;
