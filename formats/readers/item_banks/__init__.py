"""Item banks as tables of questions: QTI, Common Cartridge and Moodle XML."""
