// The names and texts by which HDF5 marks dimension scales, and NetCDF-4 its dimensions.

/** Goes before a variable that is named like a dimension but is not its coordinate. */
export const NON_COORDINATE_PREFIX = "_nc4_non_coord_";

/** Starts the `NAME` of a scale that is a dimension and no more. */
export const BARE_DIMENSION = "This is a netCDF dimension but not a netCDF variable.";

/** The attributes that only NetCDF writes. Before version 4.4.1, it could write none of them. */
export const NETCDF_ATTRIBUTES: readonly string[] = [
  "_NCProperties",
  "_nc3_strict",
  "_Netcdf4Dimid",
  "_Netcdf4Coordinates",
];

/** The attributes that make a dataset a scale. */
export const SCALE_ATTRIBUTES: readonly string[] = ["CLASS", "NAME"];

/** The attributes that tie scales and datasets together. */
export const LINK_ATTRIBUTES: readonly string[] = ["DIMENSION_LIST", "REFERENCE_LIST"];
