"""Operations that move values: views, joins, indexing and scattering."""
